import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { messageOf } from '../../base/errors.js';
import { findAbove } from '../../loader/cache.js';
import { inspectTarget } from '../../transport/client/target.js';
import { JSONC } from './json.js';

const ENTRY = 'server.cjs';

/** An MCP Bundle of a built server. The server is started once, to say what it is and what tools it has. */
export async function packMcpb(script: string, source: string): Promise<Uint8Array> {
  const { info = { name: 'server', version: '0.0.0' }, tools } = await describe(script);
  const manifestFile = findAbove(source, 'package.json');
  const project = JSONC.parse(manifestFile ? new TextDecoder().decode(readFileSync(manifestFile)) : '') as {
    author?: string | { name?: string };
    description?: string;
    license?: string;
  };
  const { author, license } = project;
  const manifest = {
    manifest_version: '0.3',
    name: info.name,
    display_name: info.title,
    version: info.version,
    description: info.description ?? project.description ?? `The ${info.name} server.`,
    author: { name: (typeof author === 'string' ? author.replace(/\s*[<(].*/, '') : author?.name) || info.name },
    license,
    server: { type: 'node', entry_point: ENTRY, mcp_config: { command: 'node', args: [`\${__dirname}/${ENTRY}`] } },
    tools: tools.map(({ name, description }) => ({ name, description })),
    compatibility: { runtimes: { node: '>=20.16.0' } },
  };
  return zipSync({ 'manifest.json': strToU8(JSON.stringify(manifest, null, 2)), [ENTRY]: strToU8(script) });
}

async function describe(script: string): ReturnType<typeof inspectTarget> {
  const cwd = mkdtempSync(join(tmpdir(), 'tsugite-'));
  try {
    writeFileSync(join(cwd, ENTRY), script);
    const env = process.env as Record<string, string>;
    return await inspectTarget({ command: process.execPath, args: [ENTRY], cwd, env });
  } catch (error) {
    throw new Error(`A bundle needs a server that starts by itself on stdio. ${messageOf(error)}`);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
