import { existsSync, type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { SOURCE_FILE } from '../../loader/load.js';

/** One save comes as several events. */
const SETTLE_MS = 40;

/** Calls back when a server's source changes. It watches folders, since editors save by replacing the file. */
export class SourceWatcher {
  /** While the server is broken, the fix may be a file that it has never loaded. */
  broken = false;
  readonly #files = new Set<string>();
  readonly #folders = new Map<string, FSWatcher>();
  #timer: NodeJS.Timeout | undefined;

  constructor(readonly onChange: () => void) {}

  add(files: readonly string[]): void {
    for (const file of files) {
      if (/[/\\](?:node_modules|\.cache)[/\\]/.test(file)) continue;
      this.#files.add(file);
      const folder = dirname(file);
      if (this.#folders.has(folder) || !existsSync(file)) continue;
      const watcher = watch(folder, (_, name) => this.#saw(join(folder, name ?? '')));
      this.#folders.set(
        folder,
        watcher.on('error', () => this.#folders.delete(folder)),
      );
    }
  }

  #saw(file: string): void {
    if (!this.#files.has(file) && !(this.broken && SOURCE_FILE.test(file))) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.onChange, SETTLE_MS);
  }
}
