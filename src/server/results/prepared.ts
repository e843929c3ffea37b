import { copyJson, isSameJson, type JsonObject } from '../../base/json.js';
import type { Revision } from '../../protocol/revisions.js';

/** A result that nobody changes any more, with its JSON if that has been written. */
export interface Finished {
  /** The revision that it is right for. */
  readonly revision: Revision;
  readonly fields: readonly string[];
  readonly json: string | undefined;
  /** `json` in UTF-8, for a long result that is sent again and again. */
  readonly bytes?: Uint8Array;
  value(): JsonObject;
}

const UNCHANGED = Symbol.for('tsugite.unchanged');

/** The fields of the protocol's own results. */
const FIELDS = [
  ...['content', 'structuredContent', 'isError', 'contents', 'messages', 'description', 'completion', '_meta'],
  ...['tools', 'prompts', 'resources', 'resourceTemplates', 'nextCursor', 'ttlMs', 'cacheScope'],
];

/**
 * To middleware this is an ordinary result. It becomes a copy of its own when a field is first read or set, so a
 * change reaches no handler's data, no cache and no other caller. One that is not changed is never converted again.
 */
class Prepared {
  /** One pair of functions for each field, since new ones would make each object a slow one. */
  static readonly accessors = new Map(
    FIELDS.map((field): [string, PropertyDescriptor] => [
      field,
      {
        enumerable: true,
        configurable: true,
        get(this: Prepared): unknown {
          return this.#isProbed ? UNCHANGED : this.#open()[field];
        },
        set(this: Prepared, value: unknown): void {
          this.#open()[field] = value;
        },
      },
    ]),
  );
  readonly #finished: Finished;
  #opened: JsonObject | undefined;
  #isProbed = false;

  constructor(finished: Finished) {
    this.#finished = finished;
    for (const field of finished.fields)
      Object.defineProperty(this, field, Prepared.accessors.get(field) as PropertyDescriptor);
  }

  #open(): JsonObject {
    this.#opened ??= copyJson(this.#finished.value());
    return this.#opened;
  }

  [UNCHANGED](): Finished | undefined {
    // A library's deep clone has the prototype, and nothing else.
    if (!(#finished in this)) return undefined;
    // A field may also have been added, deleted or defined anew.
    const keys = Object.keys(this);
    this.#isProbed = true;
    const isWhole = keys.every((key) => (this as JsonObject)[key] === UNCHANGED);
    this.#isProbed = false;
    if (!isWhole || keys.length !== this.#finished.fields.length) return undefined;
    return !this.#opened || isSameJson(this.#finished.value(), this.#opened) ? this.#finished : undefined;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { ...this };
  }
}

export function prepared<Result = JsonObject>(finished: Finished): Result {
  return new Prepared(finished) as Result;
}

/** What a prepared result carries, if that still holds for this revision. */
export function finishedIn(value: unknown, revision: Revision): Finished | undefined {
  const finished = (value as Partial<Prepared> | undefined)?.[UNCHANGED]?.();
  return finished?.revision === revision ? finished : undefined;
}

/** A call whose results go from one middleware or wrapper to the next. */
export interface Passing {
  readonly revision: Revision;
  /** The last result that was handed on, as it was then. */
  handedOn: Finished | undefined;
}

/** Gives middleware or a wrapper a result of its own. */
export function handOn<Result extends object>(
  result: Result,
  call: Passing,
  known = finishedIn(result, call.revision),
): Result {
  const { revision } = call;
  const finished = known ?? {
    revision,
    fields: Object.keys(result),
    json: undefined,
    value: () => result as JsonObject,
  };
  call.handedOn = finished;
  const { fields } = finished;
  return known || (fields.length > 0 && fields.every((field) => Prepared.accessors.has(field)))
    ? prepared(finished)
    : copyJson(result);
}
