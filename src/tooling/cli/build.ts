import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, extname, join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { formatBytes } from '../../base/bytes.js';
import { findSource, isBundle } from '../../loader/load.js';
import type { Bake } from '../../loader/references.js';
import { standalone } from '../../loader/standalone.js';
import { describeModule } from '../../sources/functions/cached.js';
import { print } from './terminal.js';

const bake: Bake = async (source, file) =>
  source === 'fromFunctions'
    ? describeModule(file)
    : (await import('../../sources/openapi/document.js')).loadDocument(pathToFileURL(file));

export async function build(
  file: string,
  options: { out?: string; mcpb?: boolean; functions?: boolean },
): Promise<void> {
  const source = findSource(file);
  const mcpb = options.mcpb || extname(options.out ?? '') === '.mcpb';
  const { out = join('dist', `${parse(source).name}${mcpb ? '.mcpb' : '.cjs'}`) } = options;
  if (!(mcpb ? /\.mcpb$/ : /\.[cm]?js$/).test(out))
    throw new Error(`--out must end in ${mcpb ? '.mcpb' : '.cjs, .js or .mjs'}.`);
  if (!mcpb && existsSync(out) && (realpathSync(out) === source || !isBundle(out)))
    throw new Error(`${out} exists, and is not from an earlier build. Delete it, or choose another --out.`);

  const text = await standalone(source, bake, options.functions);
  const bytes = mcpb ? await (await import('../install/mcpb.js')).packMcpb(text, source) : Buffer.from(text);
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, bytes, { mode: mcpb ? 0o666 : 0o777 });
  print(`Built ${out} (${formatBytes(bytes.length)}).${mcpb ? '' : ` Start it with: node ${out}`}`);
}
