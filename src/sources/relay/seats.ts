import { quietTimer } from '../../base/eventually.js';
import { ToolError } from '../../protocol/errors.js';
import type { Link } from './link.js';

interface Seat {
  readonly link: Link;
  calls: number;
  idle?: ReturnType<typeof setTimeout>;
}

/** The connections that each belong to one caller. There are only so many, and an idle one ends. */
export class Seats {
  /** The one that was used longest ago comes first. */
  readonly #seats = new Map<string, Seat>();
  readonly #ending = new Set<Promise<void>>();

  constructor(
    readonly most: number,
    readonly idleMs: number,
    readonly newLink: (after: Promise<void> | undefined) => Link,
  ) {}

  get size(): number {
    return this.#seats.size;
  }

  linkOf(caller: string): Link | undefined {
    return this.#seats.get(caller)?.link;
  }

  /** Runs `work` on the caller's connection, which is kept meanwhile. */
  async use<T>(caller: string, work: (link: Link) => Promise<T>): Promise<T> {
    const seat = this.#seats.get(caller) ?? { link: this.newLink(this.#makeRoom()), calls: 0 };
    this.#seats.delete(caller);
    this.#seats.set(caller, seat);
    clearTimeout(seat.idle);
    seat.calls++;
    try {
      return await work(seat.link);
    } finally {
      if (--seat.calls === 0 && this.#seats.get(caller) === seat)
        seat.idle = quietTimer(() => void this.#end(caller, seat), seat.link.hasConnected ? this.idleMs : 0);
    }
  }

  async close(): Promise<void> {
    for (const [caller, seat] of this.#seats) void this.#end(caller, seat);
    await Promise.all(this.#ending);
  }

  #makeRoom(): Promise<void> | undefined {
    if (this.#seats.size < this.most) return undefined;
    for (const [caller, seat] of this.#seats) if (seat.calls === 0) return this.#end(caller, seat);
    throw new ToolError(
      `All ${this.most} connections to the other server are busy with other callers (the option connections of fromServer()). Nothing was sent. Try again later.`,
    );
  }

  #end(caller: string, { link, idle }: Seat): Promise<void> {
    clearTimeout(idle);
    this.#seats.delete(caller);
    const ending: Promise<void> = link.close().finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
    return ending;
  }
}
