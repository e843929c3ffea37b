import { messageOf } from '../../base/errors.js';
import type { Catalogue } from '../../server/catalogue/catalogue.js';
import type { Entry, EntryCall } from '../../server/catalogue/entries.js';
import type { Call } from '../../server/contract/call.js';
import type { Link } from './link.js';
import type { Upstream } from './upstream.js';

interface Item {
  readonly entry: Entry;
  readonly json: string;
}

interface Offer extends Item {
  /** Whether the first connection lists it. */
  readonly isCommon: boolean;
  /** The connections for which the opposite holds. */
  readonly exceptions: Link[];
}

/** Keeps one catalogue for the lists of all connections, in which callers see what their own connection lists. */
export class Views {
  readonly #views = new Map<Link, Map<string, Item>>();
  readonly #offered = new Map<string, Offer & { remove(): void }>();

  constructor(
    readonly catalogue: Catalogue,
    readonly upstream: Upstream,
  ) {}

  set(link: Link, entries: Entry[]): void {
    const items = entries.map(
      (entry) => [`${entry.kind} ${entry.name}`, { entry, json: JSON.stringify(entry.listing) }] as const,
    );
    this.#views.set(link, new Map(items));
    this.#apply();
  }

  delete(link: Link): void {
    if (this.#views.delete(link)) this.#apply();
  }

  #apply(): void {
    const wanted = this.#merge();
    for (const [key, offered] of this.#offered) {
      if (isSame(offered, wanted.get(key))) wanted.delete(key);
      else if (this.#offered.delete(key)) offered.remove();
    }
    for (const [key, offer] of wanted) {
      try {
        this.#offered.set(key, { ...offer, remove: this.catalogue.add(this.#entryOf(offer)) });
      } catch (error) {
        console.error(`tsugite: the other server's ${key} is left out. ${messageOf(error)}`);
      }
    }
  }

  #merge(): Map<string, Offer> {
    const common = this.#views.get(this.upstream.first) ?? new Map<string, Item>();
    const offers = new Map<string, Offer>();
    for (const [key, item] of common) offers.set(key, { ...item, isCommon: true, exceptions: [] });
    for (const [link, view] of this.#views) {
      for (const key of common.keys()) if (!view.has(key)) offers.get(key)?.exceptions.push(link);
      for (const [key, item] of view) {
        const offer = offers.get(key);
        if (!offer) offers.set(key, { ...item, isCommon: false, exceptions: [link] });
        // A name has one listing, and one caller's is not for another to read.
        else if (!offer.isCommon && offer.json === item.json) offer.exceptions.push(link);
      }
    }
    return offers;
  }

  #entryOf({ entry, isCommon, exceptions }: Offer): Entry {
    if (exceptions.length === 0) return entry;
    const listed = (call: Call): boolean =>
      isCommon !== exceptions.includes(this.upstream.linkOf(call as EntryCall) as Link) && call.sees(entry);
    return { ...entry, listed };
  }
}

function isSame(one: Offer, other: Offer | undefined): boolean {
  return (
    one.json === other?.json &&
    one.isCommon === other.isCommon &&
    one.exceptions.length === other.exceptions.length &&
    one.exceptions.every((link, at) => link === other.exceptions[at])
  );
}
