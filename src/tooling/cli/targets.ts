import { findSource, isBundle, prepare, SOURCE_FILE } from '../../loader/load.js';
import { BIN } from '../../loader/package.js';
import type { Target } from '../../transport/client/target.js';

export interface Credentials {
  header?: Record<string, string>;
  token?: string;
}

/** The server that the user named: by `word`, or by the command after `--`. */
export async function readTarget(
  word: string | undefined,
  [command, ...args]: string[],
  { header, token }: Credentials = {},
): Promise<Target> {
  if (command === undefined && word !== undefined && /^https?:\/\//i.test(word)) {
    const bearer = token ?? process.env.TSUGITE_TOKEN;
    return { url: word, headers: { ...(bearer && { authorization: `Bearer ${bearer.trim()}` }), ...header } };
  }
  if (header ?? token) throw new Error('--header and --token need a URL as the target.');
  // The person's own shell is starting the server, so it gets what any program there would.
  const env = process.env as Record<string, string>;
  if (command !== undefined) {
    if (word !== undefined) throw new Error(`Name one server: either ${word}, or the command after --.`);
    return { command, args, env };
  }
  if (word === undefined) throw new Error('Name a server: a file, a URL, or a command after --.');
  if (!SOURCE_FILE.test(word)) {
    throw new Error(
      `"${word}" is not a .ts, .tsx, .js or .mjs file, or a URL that starts with http. Put any other command after --.`,
    );
  }
  const source = findSource(word);
  if (isBundle(source)) return { command: process.execPath, args: [source], env };
  // A file that does not compile is reported here, and not as a connection that closed.
  await prepare(source);
  return { command: process.execPath, args: [BIN, 'run', word], env };
}
