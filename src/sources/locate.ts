import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * The file that a path in the user's code means. Hosts start a server from any folder, so a relative one is
 * looked for beside the code that called `callee`, and only then in the working folder.
 */
export function locate(path: string | URL, callee: (...args: never[]) => unknown): string {
  if (path instanceof URL || path.startsWith('file:')) return fileURLToPath(path);
  if (isAbsolute(path)) return path;
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, callee);
  const caller = /(?:\(|at (?:async )?)(file:.+?|(?:[A-Z]:\\|\/).+?):\d+:\d+\)?$/m.exec(trace.stack ?? '')?.[1];
  const beside = caller && resolve(dirname(caller.startsWith('file:') ? fileURLToPath(caller) : caller), path);
  // A library whose folder is missing must not serve the application's.
  const isInLibrary = /[/\\]node_modules[/\\]/.test(caller ?? '');
  return beside && (isInLibrary || existsSync(beside) || !existsSync(path)) ? beside : resolve(path);
}
