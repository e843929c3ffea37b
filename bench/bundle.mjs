// A server as one file, for comparing starts like with like.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { BIN, serverFile } from './peers.mjs';
import { scratchFolder } from './scratch.mjs';

const FASTEST = {
  bundle: true,
  platform: 'node',
  // Minified CommonJS starts sooner than an ES module, and ES module sources lose more dead code.
  format: 'cjs',
  minify: true,
  mainFields: ['module', 'main'],
  define: { 'import.meta.url': '__filename' },
  // fastmcp names these schema libraries, but loads them only for their schemas.
  external: ['effect', 'sury'],
};

/** Bundles a file in servers/, and gives the command that starts it. */
export function bundled(name) {
  const outfile = join(scratchFolder(), 'server.cjs');
  if (name === 'tsugite/stdio')
    execFileSync(process.execPath, [BIN, 'build', serverFile('tsugite/server'), '--out', outfile]);
  else buildSync({ ...FASTEST, entryPoints: [serverFile(name)], outfile });
  return [process.execPath, outfile];
}
