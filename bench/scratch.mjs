// Files that go with the process.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inRepository } from './peers.mjs';

const root = mkdtempSync(join(tmpdir(), 'tsugite-bench-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));

export const scratchFolder = () => mkdtempSync(join(root, 'folder-'));

/** The folder of a project with these files, which has tsugite, the official SDK and zod installed. */
export function scratchProject(files) {
  const folder = scratchFolder();
  for (const name of ['tsugite', '@modelcontextprotocol/server', 'zod']) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(inRepository(name === 'tsugite' ? '' : `node_modules/${name}`), link, 'junction');
  }
  for (const [name, text] of Object.entries({ 'package.json': '{"type":"module"}', ...files }))
    writeFileSync(join(folder, name), text);
  return folder;
}
