/** How deep a value may nest. Much deeper, and walking it would overflow the stack. */
export const DEPTH = 256;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that came from outside, so that `toString` and `__proto__` find nothing inherited. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** About what V8 takes for an object or array and for any other value, with the copy that a validator makes. */
const [CONTAINER_BYTES, VALUE_BYTES] = [128, 16];

/** A generous guess at the memory of a parsed value, apart from its text. Past the nesting limit it is infinite. */
export function weigh(value: unknown, levels: number = DEPTH): number {
  if (typeof value !== 'object' || value === null) return VALUE_BYTES;
  if (levels === 0) return Number.POSITIVE_INFINITY;
  let bytes = CONTAINER_BYTES;
  // Most values are no objects, and a call for each would double the time.
  if (Array.isArray(value))
    for (const item of value) bytes += typeof item === 'object' ? weigh(item, levels - 1) : VALUE_BYTES;
  else
    for (const key in value) {
      const member = (value as JsonObject)[key];
      bytes += typeof member === 'object' ? weigh(member, levels - 1) : VALUE_BYTES;
    }
  return bytes;
}

/** Whether a value, parsed from `length` characters, is past the nesting limit. */
export function nestsTooDeep(value: unknown, length: number): boolean {
  return length > 2 * DEPTH && weigh(value) === Number.POSITIVE_INFINITY;
}

/** One text for all values that are equal as JSON, whatever the order of their keys. */
export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson)}]`;
  if (!isObject(value) || value instanceof Date) return typeof value === 'bigint' ? `${value}` : JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${sortedJson(value[key])}`)}}`;
}

/** A path as JavaScript writes it: `lines[2].price`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path.map((key, at) => (typeof key === 'number' ? `[${key}]` : `${at ? '.' : ''}${String(key)}`)).join('');
}

/** A deep copy of JSON data, without the keys that hold `undefined`. `structuredClone` takes several times as long. */
export function copyJson<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyJson) as T;
  const copy: JsonObject = {};
  for (const key in value) {
    const member = copyJson(value[key]);
    if (member === undefined) continue;
    if (key === '__proto__')
      Object.defineProperty(copy, key, { value: member, enumerable: true, writable: true, configurable: true });
    else copy[key] = member;
  }
  return copy as T;
}

/** Whether a value is still equal to the JSON data that it was copied from. */
export function isSameJson(data: unknown, copy: unknown): boolean {
  if (typeof data !== 'object' || data === null || typeof copy !== 'object' || copy === null) return data === copy;
  if (Array.isArray(data))
    return Array.isArray(copy) && data.length === copy.length && data.every((item, at) => isSameJson(item, copy[at]));
  if (Object.getPrototypeOf(copy) !== Object.prototype) return false;
  let keys = 0;
  for (const key in data) {
    const member = (data as JsonObject)[key];
    if (member === undefined) continue;
    if (!isSameJson(member, (copy as JsonObject)[key])) return false;
    keys++;
  }
  return keys === Object.keys(copy).length;
}
