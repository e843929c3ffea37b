import { type Caller, ownerOf } from '../../../auth/caller.js';
import { LONG_TEXT } from '../../../base/bytes.js';
import type { Exchange } from '../exchange.js';

/** The long replies that each caller has not taken yet. A caller who has too many is sent no more. */
export class Unread {
  readonly #bytes = new Map<string | undefined, number>();

  constructor(readonly most: number) {}

  isFull(auth: Caller | undefined, exchange: Exchange): boolean {
    return this.#bytes.size > 0 && (this.#bytes.get(ownerOf(auth, exchange.remoteAddress)) ?? 0) > this.most;
  }

  /** Counts a reply until it has left, or its connection has closed. */
  add(exchange: Exchange, { length }: string): void {
    if (length < LONG_TEXT || !exchange.onClose) return;
    const owner = ownerOf(exchange.caller, exchange.remoteAddress);
    const change = (by: number): void => {
      const bytes = (this.#bytes.get(owner) ?? 0) + by;
      if (bytes > 0) this.#bytes.set(owner, bytes);
      else this.#bytes.delete(owner);
    };
    change(length);
    exchange.onClose(() => change(-length));
  }
}
