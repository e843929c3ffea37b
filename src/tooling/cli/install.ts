import { tmpdir } from 'node:os';
import { confirm } from '@clack/prompts';
import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { closest } from '../../base/options.js';
import { DESKTOP_VARIABLES } from '../../desktop/systems.js';
import { Webhook } from '../../desktop/webhook.js';
import { findSource, isBundle, prepare } from '../../loader/load.js';
import { BIN, binFor } from '../../loader/package.js';
import { inspectTarget, type Target } from '../../transport/client/target.js';
import { entryFor, findRuntime } from '../install/entry.js';
import { fileOf, HOSTS, type Host, type HostName, type Scope } from '../install/hosts.js';
import { SettingsFile } from '../install/settings-file.js';
import { answerTo, chooseHosts, interactive } from './prompts.js';
import { print, printable } from './terminal.js';

interface Placement {
  host?: HostName[];
  scope: Scope;
  dryRun?: boolean;
}

export interface InstallOptions extends Placement {
  name?: string;
  env?: string[];
  runtime: 'node' | 'bun';
  check: boolean;
  print?: boolean;
  yes?: boolean;
  notifier?: boolean;
  webhook?: string;
  webhookFormat?: string;
}

export async function install(
  word: string | undefined,
  options: InstallOptions,
  serverArguments: string[],
): Promise<void> {
  if (options.name !== undefined && !/^[\w-]+$/.test(options.name))
    throw new Error('Hosts take a --name of letters, digits, _ and -.');
  const target = await readServer(word, options, serverArguments);
  // Every file is read first, so that a broken one stops the command before any is changed.
  const files = options.print && !options.host ? [] : await openFiles(options, 'Which hosts should have it?');
  const served = options.check ? await prove(target) : undefined;
  const name = options.name ?? served?.replace(/[^\w-]+/g, '-').replace(/^-|-$/g, '');
  if (!name) throw new Error('Give the entry a name with --name.');
  const passedOn = options.notifier && process.platform === 'linux' ? DESKTOP_VARIABLES : [];

  if (options.print) {
    for (const host of files.length > 0
      ? files.map((file) => file.host)
      : [{ ...HOSTS.cursor, passOn: HOSTS['claude-desktop'].passOn }])
      print(snippet(host, name, entryFor(host, target, passedOn)));
    if (!('url' in target)) print(`Start command: ${[target.command, ...(target.args ?? [])].map(quote).join(' ')}`);
    return;
  }
  for (const { host, path } of files) {
    // Read again: the host may have written it while the server was being tried.
    const file = new SettingsFile(host, path);
    const entry = entryFor(host, target, passedOn);
    if (file.holds(name, entry)) print(`${host.title} already has "${name}", in ${path}.`);
    else if (options.dryRun) print(`Would write to ${path}:\n${snippet(host, name, entry)}`);
    else {
      if (Object.hasOwn(file.servers, name) && !options.yes) await agreeToReplace(file, name);
      report(`Added "${name}" to ${path}. Restart ${host.title} to use it.`, file.save(file.edited(name, entry)));
    }
  }
}

export async function uninstall(name: string, options: Placement): Promise<void> {
  for (const file of await openFiles(options, `Which hosts should lose "${name}"?`)) {
    if (!Object.hasOwn(file.servers, name)) {
      const meant = closest(name, Object.keys(file.servers));
      print(`${file.path} has no "${name}".${meant ? ` Did you mean "${printable(meant)}"?` : ''}`);
    } else if (options.dryRun) print(`Would remove "${name}" from ${file.path}.`);
    else report(`Removed "${name}" from ${file.path}.`, file.save(file.edited(name, undefined)));
  }
}

async function openFiles({ host, scope }: Placement, question: string): Promise<SettingsFile[]> {
  return (host ?? (await chooseHosts(question))).map(
    (name) => new SettingsFile(HOSTS[name], fileOf(HOSTS[name], scope)),
  );
}

async function readServer(
  word: string | undefined,
  options: InstallOptions,
  serverArguments: string[],
): Promise<Target> {
  const { notifier, webhook, webhookFormat, runtime } = options;
  if (Boolean(notifier) === (word !== undefined)) throw new Error('Name one server: a file, a URL, or --notifier.');
  if ((webhook ?? webhookFormat) !== undefined && !(notifier && webhook))
    throw new Error('A webhook needs --notifier and --webhook URL.');
  if (word !== undefined && /^https?:\/\//i.test(word)) {
    if (options.env || serverArguments.length > 0)
      throw new Error('A URL takes no --env or arguments, as no program is started.');
    return { url: new URL(word).href };
  }
  const env = Object.fromEntries(
    (options.env ?? []).map((pair) => {
      const [, key, value] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
      if (key === undefined) throw new Error('Write each --env as NAME=VALUE.');
      return [key, value as string];
    }),
  );
  const command = findRuntime(runtime);
  if (word === undefined) {
    const hook = webhook === undefined ? undefined : new Webhook(webhook, webhookFormat);
    return {
      command,
      env,
      args: [BIN, 'notifier', ...(hook ? ['--webhook', hook.url.href, '--webhook-format', hook.format] : [])],
    };
  }
  const source = findSource(word);
  if (isBundle(source)) return { command, env, args: [source, ...serverArguments] };
  await prepare(source);
  return {
    command,
    env,
    args: [binFor(source), 'run', source, ...(serverArguments.length > 0 ? ['--', ...serverArguments] : [])],
  };
}

/** Starts the server as a host would: from another folder, and without the shell's variables. It gives its name. */
async function prove(target: Target): Promise<string | undefined> {
  try {
    const { info, tools } = await inspectTarget('url' in target ? target : { ...target, cwd: tmpdir() });
    console.error(`The server works, and has ${tools.length} ${tools.length === 1 ? 'tool' : 'tools'}.`);
    return info?.name;
  } catch (error) {
    const advice =
      'url' in target
        ? 'If it needs a sign-in or is not up yet'
        : 'A host starts it from another folder, with only the variables in --env. To write the entry anyway';
    throw new Error(`Nothing was written. ${messageOf(error)}\n${advice}, pass --no-check and --name.`);
  }
}

async function agreeToReplace({ path, servers }: SettingsFile, name: string): Promise<void> {
  // The values of variables and headers are often secrets.
  const shown = JSON.stringify(own(servers, name), (key, value) =>
    key && isObject(value) ? Object.keys(value) : value,
  );
  const message = `${path} has a different "${name}": ${printable(shown)}`;
  if (interactive && (await answerTo(confirm({ message: `${message}\nReplace it?`, initialValue: false })))) return;
  throw new Error(`${message}\nIt was kept. Pass --yes to replace it, or choose another --name.`);
}

function snippet({ format, section }: Host, name: string, entry: JsonObject): string {
  return format.edit('', section, name, entry).trimEnd();
}

function report(what: string, backup: string | undefined): void {
  print(backup ? `${what}\nThe file as it was is in ${backup}.` : what);
}

function quote(word: string): string {
  if (process.platform === 'win32') return /^[\w\\/:.=-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`;
  return /^[\w/:.=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
