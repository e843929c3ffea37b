/** Whom something is counted against. The user of this machine is `undefined`, and may take all there is. */
export type Owner = string | undefined;

/**
 * Something that callers take from, such as memory. Each may hold half of what the others have left, so there is
 * always room for one more caller, and nobody has to say how many there will be.
 */
export class Shares {
  readonly #held = new Map<string, number>();
  #used = 0;

  /** `what` completes "the server's room for …", and names the option. */
  constructor(
    readonly most: number,
    readonly what: string,
  ) {}

  get used(): number {
    return this.#used;
  }

  /** Whether any caller could take this much. It spares working out who is calling. */
  isRoomy(amount: number): boolean {
    return 2 * (this.#used + amount) <= this.most;
  }

  /** Why the owner cannot take this much more, if they cannot. `slack` is how far past their share they may go. */
  refusal(owner: Owner, amount: number, slack = 0): string | undefined {
    if (amount <= 0) return undefined;
    const left = this.most - this.#used - amount;
    if (left < 0) return `The server has no more room for ${this.what}.`;
    if (owner === undefined) return undefined;
    const held = this.#held.get(owner);
    // One large thing may be more than a share, or it could never be sent. It too leaves some for others.
    const mustLeave = held === undefined ? Math.floor(amount / 4) : held + amount - slack;
    return left < mustLeave ? overShare(this.what) : undefined;
  }

  /** A negative amount gives back. */
  add(owner: Owner, amount: number): void {
    this.#used += amount;
    if (owner === undefined) return;
    const held = (this.#held.get(owner) ?? 0) + amount;
    if (held > 0) this.#held.set(owner, held);
    else this.#held.delete(owner);
  }
}

export function overShare(what: string): string {
  return `You have used your share of the server's room for ${what}.`;
}

/** What to drop to free `excess`: of whoever holds most, the oldest. `items` has the oldest first. */
export function surplus<T>(
  items: Iterable<T>,
  excess: number,
  ownerOf: (item: T) => Owner,
  sizeOf: (item: T) => number = () => 1,
): T[] {
  const held = new Map<Owner, number>();
  const ranked = [...items].reverse().map((item) => {
    const rank = (held.get(ownerOf(item)) ?? 0) + sizeOf(item);
    held.set(ownerOf(item), rank);
    return { item, rank };
  });
  const dropped: T[] = [];
  let freed = 0;
  for (const { item } of ranked.reverse().sort((a, b) => b.rank - a.rank)) {
    if (freed >= excess) break;
    freed += sizeOf(item);
    dropped.push(item);
  }
  return dropped;
}
