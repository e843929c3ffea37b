import type { JsonObject } from '../../base/json.js';
import type { Revision } from '../../protocol/revisions.js';

/** A result's JSON, and the way to the result itself. */
export interface Encoded {
  readonly json: string;
  /** The revision that `json` is right for. */
  readonly revision: Revision;
  readonly fields: readonly string[];
  /** `json` in UTF-8, for a long result that is sent again and again. */
  readonly bytes?: Uint8Array;
  /** Gives the result, for one reader to change. */
  open(): JsonObject;
}

const UNTOUCHED = Symbol.for('tsugite.untouched');

/**
 * A result that carries its JSON. To middleware it is an ordinary object. Once any of its fields has been read or
 * changed, that JSON is no longer trusted, so a result that is only passed on is never converted again.
 */
class Prepared {
  static readonly #accessors = new Map<string, PropertyDescriptor>();
  readonly #encoded: Encoded;
  #opened: JsonObject | undefined;
  #isProbed = false;

  constructor(encoded: Encoded) {
    this.#encoded = encoded;
    for (const field of encoded.fields) Object.defineProperty(this, field, Prepared.#accessorOf(field));
  }

  /** One pair of functions for each field, since new ones would make each object a slow one. */
  static #accessorOf(field: string): PropertyDescriptor {
    const accessor = Prepared.#accessors.get(field) ?? {
      enumerable: true,
      configurable: true,
      get(this: Prepared): unknown {
        return this.#isProbed ? UNTOUCHED : this.#open()[field];
      },
      set(this: Prepared, value: unknown): void {
        this.#open()[field] = value;
      },
    };
    Prepared.#accessors.set(field, accessor);
    return accessor;
  }

  #open(): JsonObject {
    this.#opened ??= this.#encoded.open();
    return this.#opened;
  }

  [UNTOUCHED](): Encoded | undefined {
    if (this.#opened) return undefined;
    // A field may also have been added, deleted or defined anew.
    const keys = Object.keys(this);
    this.#isProbed = true;
    const isWhole = keys.every((key) => (this as JsonObject)[key] === UNTOUCHED);
    this.#isProbed = false;
    return isWhole && keys.length === this.#encoded.fields.length ? this.#encoded : undefined;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { ...this };
  }
}

export function prepared<Result = JsonObject>(encoded: Encoded): Result {
  return new Prepared(encoded) as Result;
}

/** What a prepared result carries, if that still holds for this revision. */
export function encodedIn(value: unknown, revision: Revision): Encoded | undefined {
  const encoded = (value as Partial<Prepared> | undefined)?.[UNTOUCHED]?.();
  return encoded?.revision === revision ? encoded : undefined;
}
