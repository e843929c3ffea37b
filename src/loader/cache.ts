import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { checksum } from '../base/hash.js';
import { VERSION } from '../base/version.js';

/** The folders from a file's own up to the root. */
export function foldersAbove(file: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...foldersAbove(folder)];
}

/** The nearest `path` that exists in the folders above a file. */
export function findAbove(file: string, path: string): string | undefined {
  return foldersAbove(file)
    .map((folder) => join(folder, path))
    .find(existsSync);
}

function stamp(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : 'absent';
}

interface Manifest {
  key: string;
  stamps: Record<string, string>;
}

/** Something derived from a user's file, kept on disk until any file that went into it changes. */
export class Cached {
  /** Where the output is. */
  path: string;
  readonly #key: string;
  readonly #startedAt = Date.now();

  /** `variant` holds whatever else the output depends on. */
  constructor(source: string, extension: string, variant = '') {
    // Inside the project, packages that the code imports by a computed name are still found.
    const modules = findAbove(source, 'node_modules');
    const folder = modules
      ? join(modules, '.cache')
      : process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), '.cache');
    this.#key = JSON.stringify([VERSION, source, variant]);
    this.path = join(folder, 'tsugite', `${basename(source)}-${checksum(this.#key)}${extension}`);
  }

  get isFresh(): boolean {
    try {
      const { key, stamps } = JSON.parse(readFileSync(`${this.path}.inputs`, 'utf8')) as Manifest;
      return key === this.#key && Object.entries(stamps).every(([file, was]) => stamp(file) === was);
    } catch {
      return false;
    }
  }

  /** The files that the stored output was made from. */
  get inputs(): string[] {
    return Object.keys((JSON.parse(readFileSync(`${this.path}.inputs`, 'utf8')) as Manifest).stamps);
  }

  /** `inputs` may name files that do not exist, if creating them would change the output. */
  store(output: string, inputs: Iterable<string>): void {
    try {
      this.#write(output, inputs);
    } catch {
      // A read-only project still runs, from a private folder that goes with the process.
      const folder = mkdtempSync(join(tmpdir(), 'tsugite-'));
      process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
      this.path = join(folder, basename(this.path));
      this.#write(output, inputs);
    }
  }

  #write(output: string, inputs: Iterable<string>): void {
    // A file saved while the output was being made may or may not be in it.
    const settled = (file: string): boolean =>
      (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0) < this.#startedAt;
    const stamps = Object.fromEntries([...inputs].map((file) => [file, settled(file) ? stamp(file) : 'changing']));
    mkdirSync(dirname(this.path), { recursive: true });
    replace(this.path, output);
    replace(
      `${this.path}.inputs`,
      JSON.stringify({ key: this.#key, stamps: { ...stamps, [this.path]: stamp(this.path) } }),
    );
  }
}

/** Hosts start several copies of a server at once, and none may read half a file. */
function replace(file: string, text: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, file);
}
