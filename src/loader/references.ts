import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

/** What `fromFunctions` and `fromOpenApi` are given in the place of a path, once their caller is compiled. */
export interface Resolved {
  file: string;
  /** Imports the module from within the same bundle, so that its state exists once. */
  load?: () => Promise<object>;
  /** What would be read from the file, in a build. */
  baked?: unknown;
}

export type Bake = (source: 'fromFunctions' | 'fromOpenApi', file: string) => Promise<unknown>;

/** A call whose first argument is a literal path, or a URL of one beside the file. */
const CALL =
  /(?<=\b(fromFunctions|fromOpenApi)\(\s*)(?:(['"`])([^'"`$\\\n]+)\2|new URL\((['"`])([^'"`$\\\n]+)\4, import\.meta\.url\))(?=\s*[,)])/g;

/** Replaces each such path in a user's file by a `Resolved`, on the same line. */
export async function resolveReferences(code: string, path: string, bake?: Bake): Promise<string> {
  if (!code.includes('tsugite/sources')) return code;
  let rewritten = code;
  for (const match of [...code.matchAll(CALL)].reverse()) {
    const source = match[1] as Parameters<Bake>[0];
    const file = resolve(dirname(path), match[3] ?? match[5] ?? '');
    const inComment = /^\s*(?:\/\/|\/?\*)/.test(code.slice(code.lastIndexOf('\n', match.index) + 1, match.index));
    if (inComment || !existsSync(file) || (source === 'fromOpenApi' && !bake)) continue;
    const fields = [
      // A build holds no path of the machine that made it.
      `file: ${JSON.stringify(bake ? (match[3] ?? match[5]) : file)}`,
      source === 'fromFunctions' && `load: () => import(${JSON.stringify(file)})`,
      bake && `baked: JSON.parse(${JSON.stringify(JSON.stringify(await bake(source, file)))})`,
    ];
    rewritten = `${rewritten.slice(0, match.index)}{ ${fields.filter(Boolean).join(', ')} }${rewritten.slice(match.index + match[0].length)}`;
  }
  return rewritten;
}
