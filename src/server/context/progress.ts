import { quietTimer } from '../../base/eventually.js';
import { downgrade } from '../../protocol/downgrade.js';
import { isId } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import type { ServedCall } from '../runtime/call.js';

interface Report {
  progress: number;
  total: number | undefined;
  message: string | undefined;
}

/** Drops reports that do not advance, which the protocol forbids. Of a flood it holds back the latest, to send later. */
export class Progress {
  #last = Number.NEGATIVE_INFINITY;
  #windowStart = 0;
  #sent = 0;
  #held: Report | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly call: ServedCall) {}

  readonly report = (progress: number, total?: number, message?: string): void => {
    if (!isId(this.call.round?.meta.progressToken) || !Number.isFinite(progress) || progress <= this.#last) return;
    this.#last = progress;
    this.#held = { progress, total: Number.isFinite(total) ? total : undefined, message };
    const now = Date.now();
    if (now - this.#windowStart >= 1000) [this.#windowStart, this.#sent] = [now, 0];
    if (++this.#sent <= LIMITS.progressPerSecond) this.flush();
    else this.#timer ??= quietTimer(() => this.flush(), this.#windowStart + 1000 - now);
  };

  /** Sends the report that was held back, if there is one. */
  flush(): void {
    const { call } = this;
    clearTimeout(this.#timer);
    const params = this.#held && { progressToken: call.round?.meta.progressToken, ...this.#held };
    this.#timer = this.#held = undefined;
    if (params) call.notify('notifications/progress', downgrade('progress', params, call.peer.revision), true);
  }
}
