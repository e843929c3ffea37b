import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folderWith, ROOT, run } from './processes.js';

/** Packs what is built, and installs it as a user would. It packs a copy, since packing rebuilds under other tests. */
export async function installPacked(cwd, packages = []) {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const copy = folderWith();
  for (const entry of [...manifest.files, 'LICENSE']) cpSync(join(ROOT, entry), join(copy, entry), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const tarball = join(copy, (await run('npm', ['pack', '--silent'], { cwd: copy })).stdout.trim());
  expect(await run('npm', ['install', '--prefer-offline', '--silent', tarball, ...packages], { cwd })).toMatchObject({
    code: 0,
  });
}
