import { realpathSync } from 'node:fs';
import which from 'which';
import type { JsonObject } from '../../base/json.js';
import { BIN } from '../../loader/package.js';
import type { Target } from '../../transport/client/target.js';
import type { Host } from './hosts.js';

/** The absolute path of a runtime, since desktop hosts lack the shell's PATH. */
export function findRuntime(name: 'node' | 'bun'): string {
  const found = which.sync(name, { nothrow: true });
  const isRunning = (process.versions.bun ? 'bun' : 'node') === name;
  // A link such as Homebrew's outlives an upgrade, where its target does not. fnm's goes with the shell.
  if (found && !found.includes('fnm_multishells') && (!isRunning || realpathSync(found) === process.execPath))
    return found;
  if (isRunning) return process.execPath;
  if (found) return realpathSync(found);
  throw new Error(`There is no ${name} on the PATH. Install it, or choose another --runtime.`);
}

/** What a host's file says for a server. `passedOn` names variables that the server needs from the host. */
export function entryFor(
  host: Pick<Host, 'stdio' | 'http' | 'passOn'>,
  target: Target,
  passedOn: readonly string[],
): JsonObject {
  if ('url' in target) {
    if (host.http) return { ...host.http, url: target.url };
    return entryFor(host, { command: findRuntime('node'), args: [BIN, 'proxy', target.url] }, []);
  }
  const { env: asked, ...passing } = (passedOn.length > 0 && host.passOn?.(passedOn)) || {};
  const env = { ...(asked as object), ...target.env };
  return {
    ...host.stdio,
    command: target.command,
    args: target.args,
    ...(Object.keys(env).length > 0 && { env }),
    ...passing,
  };
}
