import { ownerOf } from '../../../auth/caller.js';
import { formatBytes } from '../../../base/bytes.js';
import { Shares } from '../../../base/shares.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import { tooLarge } from '../../../protocol/jsonrpc.js';
import type { Limits } from '../../../protocol/limits.js';
import { type Exchange, reject, rejectForNow } from '../exchange.js';

/** Reads the bodies of requests, and bounds the memory of those that are still arriving. */
export class Uploads {
  readonly #shares: Shares;

  constructor(readonly limits: Limits) {
    const { heldBytes } = limits;
    this.#shares = new Shares(heldBytes, `messages that are arriving (limits.heldBytes, ${formatBytes(heldBytes)})`);
  }

  /** Calls `next` with the body, or else answers. */
  read(exchange: Exchange, next: (text: string) => void): void {
    const { messageBytes } = this.limits;
    let held = 0;
    let refusal: string | undefined;
    const owner = (): string | undefined => ownerOf(exchange.caller, exchange.remoteAddress);
    const release = (): void => {
      if (held > 0) this.#shares.add(owner(), -held);
      held = 0;
    };
    const hold = (bytes: number): boolean => {
      refusal = this.#shares.refusal(owner(), bytes);
      if (refusal) return false;
      if (held === 0) exchange.onAbort(release);
      held += bytes;
      this.#shares.add(owner(), bytes);
      return true;
    };
    const done = (text: string | undefined): void => {
      release();
      if (text !== undefined) next(text);
      else if (!refusal) reject(exchange, 413, tooLarge(messageBytes));
      else rejectForNow(exchange, new ProtocolError(CODES.internal, `${refusal} Nothing was run.`), undefined, 429, 1);
    };
    exchange.read(messageBytes, done, hold);
  }
}
