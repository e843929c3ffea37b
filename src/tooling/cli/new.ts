import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import * as clack from '@clack/prompts';
import spawn from 'cross-spawn';
import type { HostName } from '../install/hosts.js';
import { projectFiles, TEMPLATES, type Template } from '../install/project.js';
import { answerTo, chooseHosts, interactive } from './prompts.js';
import { print } from './terminal.js';

const FOLDER = 'my-server';

interface NewOptions {
  template?: Template;
  yes?: boolean;
  install: boolean;
  host?: HostName[];
}

export async function create(given: string | undefined, options: NewOptions): Promise<void> {
  const asks = interactive && !options.yes;
  if (asks) clack.intro('A new MCP server');
  const folder =
    given ??
    (asks
      ? await answerTo(clack.text({ message: 'Which folder?', placeholder: FOLDER, defaultValue: FOLDER }))
      : FOLDER);
  const choices = Object.entries(TEMPLATES).map(([value, { about }]) => ({
    value: value as Template,
    label: `${value}: ${about}`,
  }));
  const template =
    options.template ??
    (asks ? await answerTo(clack.select<Template>({ message: 'What kind?', options: choices })) : 'basic');
  if (options.host && (!options.install || template === 'http'))
    throw new Error('--host needs a project that is installed and speaks stdio. Run "tsugite install" later.');

  const name =
    basename(resolve(folder))
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .replace(/^-|-$/g, '') || FOLDER;
  const files = await projectFiles(template, name);
  const taken = [...files.keys()].filter((path) => lstatSync(join(folder, path), { throwIfNoEntry: false }));
  if (taken.length > 0)
    throw new Error(`Nothing was written, because ${folder} already has ${taken.join(', ')}. Choose another folder.`);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { flag: 'wx' });
  }
  print(`Wrote ${name} in ${resolve(folder)}.`);

  const installs =
    options.install && (!asks || (await answerTo(clack.confirm({ message: 'Install its packages with npm?' }))));
  if (
    installs &&
    spawn.sync('npm', ['install', '--no-fund', '--no-audit'], { cwd: folder, stdio: 'inherit' }).status !== 0
  )
    throw new Error(
      `The project is written, but "npm install" failed in ${folder}. Mend that, and run it again there.`,
    );
  const offers = installs && asks && template !== 'http';
  const host =
    options.host ?? (offers ? await chooseHosts('Add it to a host? Space picks one, and Enter goes on.', false) : []);
  if (host.length > 0) {
    const { install } = await import('./install.js');
    await install(join(folder, TEMPLATES[template].server), { host, scope: 'user', runtime: 'node', check: true }, []);
  }
  print(
    [
      '',
      'Next:',
      `  cd ${/^[\w./\\:-]+$/.test(folder) ? folder : `"${folder}"`}`,
      ...(installs ? [] : ['  npm install']),
      '  npm run dev',
    ].join('\n'),
  );
}
