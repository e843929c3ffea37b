import { encodeRecord, type Observer } from '../../transport/wirelog/record.js';
import type { Recorder } from '../../transport/wirelog/recorder.js';
import { MOST_LOG_LINES, type ToPage } from './wire.js';

export type Page = (message: ToPage) => void;

const BATCH_MS = 30;
const MOST_KEPT_CHARACTERS = 128_000_000;
const LINES_A_MESSAGE = 2000;

/** What every open page is told, and what one that opens later is told first. */
export class Feed {
  readonly #pages = new Set<Page>();
  readonly #latest = new Map<string, ToPage>();
  #kept: string[] = [];
  #keptLength = 0;
  #unsent: string[] = [];

  constructor(readonly recorder?: Recorder) {}

  /** Gives the way to leave again. */
  join(page: Page): () => void {
    this.flush();
    for (const message of this.#latest.values()) page(message);
    for (let at = 0; at < this.#kept.length; at += LINES_A_MESSAGE)
      page({ type: 'log', lines: this.#kept.slice(at, at + LINES_A_MESSAGE) });
    this.#pages.add(page);
    return () => this.#pages.delete(page);
  }

  /** Replaces the last message of its type. */
  publish(message: ToPage): void {
    this.#latest.set(message.type, message);
    for (const page of this.#pages) page(message);
  }

  observer(conn: string): Observer {
    return (from, text, isJson) => {
      const line = encodeRecord(conn, from, text, isJson);
      if (from !== 'stderr') this.recorder?.append(line);
      this.add(line);
    };
  }

  add(line: string): void {
    const waiting = this.#unsent.push(line);
    if (waiting === 1) setTimeout(() => this.flush(), BATCH_MS);
    else if (waiting >= LINES_A_MESSAGE) this.flush();
  }

  flush(): void {
    const lines = this.#unsent.splice(0);
    if (lines.length === 0) return;
    for (const page of this.#pages) page({ type: 'log', lines });
    for (const line of lines) this.#keptLength += line.length;
    this.#kept.push(...lines);
    let dropped = 0;
    while (this.#kept.length - dropped > MOST_LOG_LINES || this.#keptLength > MOST_KEPT_CHARACTERS)
      this.#keptLength -= this.#kept[dropped++]?.length ?? 0;
    this.#kept.splice(0, dropped);
  }
}
