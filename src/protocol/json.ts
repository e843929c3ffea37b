import { fromUint8Array } from 'js-base64';
import { ToolError } from './errors.js';
import { LIMITS } from './limits.js';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that came from outside, so that `toString` and `__proto__` find nothing inherited. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Whether a value, parsed from `length` characters, is past the nesting limit. */
export function nestsTooDeep(value: unknown, length: number): boolean {
  return length > 2 * LIMITS.depth && typeof value === 'object' && value !== null && exceeds(value, LIMITS.depth);
}

function exceeds(value: object, levels: number): boolean {
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === 'object' && item !== null && exceeds(item, levels - 1)) return true;
    return false;
  }
  for (const key in value) {
    const item = (value as JsonObject)[key];
    if (typeof item === 'object' && item !== null && exceeds(item, levels - 1)) return true;
  }
  return false;
}

/** A path as JavaScript writes it: `lines[2].price`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path.map((key, at) => (typeof key === 'number' ? `[${key}]` : `${at ? '.' : ''}${String(key)}`)).join('');
}

/** Thrown from deep in a value. Each level that it passes adds itself, so the fast path tracks nothing. */
class Unsendable {
  readonly steps: { holder: object; key: string | number }[] = [];
  constructor(readonly what: string) {}
}

/**
 * Gives a value that `JSON.stringify` writes without loss: the same value where it is plain already.
 * What has no such form is a `ToolError` that names its path, starting from `root`.
 */
export function toJson(value: unknown, root: string): unknown {
  try {
    return value === undefined ? value : convert(value, 0);
  } catch (error) {
    if (!(error instanceof Unsendable)) throw error;
    const steps = error.steps.reverse();
    const cycle = steps.findIndex(({ holder }, at) => steps.findIndex((step) => step.holder === holder) < at);
    const path = steps.slice(0, cycle < 0 ? 20 : cycle).map((step) => step.key);
    const what = cycle < 0 ? error.what : 'a circular reference';
    throw new ToolError(`${formatPath([root, ...path])} is ${what}, which JSON cannot carry.`);
  }
}

function convert(value: unknown, depth: number): unknown {
  switch (typeof value) {
    case 'string':
    case 'boolean':
      return value;
    case 'number':
      if (Number.isFinite(value)) return value;
      throw new Unsendable(String(value));
    case 'bigint':
      return String(value);
    case 'object':
      if (value === null) return value;
      if (depth >= LIMITS.depth) throw new Unsendable(`nested deeper than ${LIMITS.depth} levels`);
      if (Array.isArray(value)) return convertItems(value, depth);
      if (Object.getPrototypeOf(value) === Object.prototype && typeof (value as JsonObject).toJSON !== 'function') {
        return convertMembers(value as JsonObject, depth);
      }
      return convertInstance(value, depth);
    default:
      throw new Unsendable(value === undefined ? 'undefined' : `a ${typeof value}`);
  }
}

function convertItems(items: unknown[], depth: number, holder: object = items): unknown[] {
  let copy = items;
  let key = 0;
  try {
    for (; key < items.length; key++) {
      const item = convert(items[key], depth + 1);
      if (item === items[key]) continue;
      if (copy === items) copy = [...items];
      copy[key] = item;
    }
  } catch (error) {
    if (error instanceof Unsendable) error.steps.push({ holder, key });
    throw error;
  }
  return copy;
}

function convertMembers(members: JsonObject, depth: number, holder: object = members): JsonObject {
  let copy = members;
  let key = '';
  try {
    for (key in members) {
      const given = members[key];
      if (given === undefined) continue;
      const member = convert(given, depth + 1);
      if (member === given) continue;
      if (copy === members) copy = { ...members };
      copy[key] = member;
    }
  } catch (error) {
    if (error instanceof Unsendable) error.steps.push({ holder, key });
    throw error;
  }
  return copy;
}

function convertInstance(value: object, depth: number): unknown {
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new Unsendable('an invalid Date');
  if (value instanceof Uint8Array) return fromUint8Array(value);
  if (value instanceof ArrayBuffer) return fromUint8Array(new Uint8Array(value));
  if ('toJSON' in value && typeof value.toJSON === 'function') return convert(value.toJSON(), depth + 1);
  if (value instanceof RegExp) return String(value);
  if (value instanceof Error) return { name: value.name, message: value.message };
  if (value instanceof Map && [...value.keys()].every((key) => typeof key === 'string')) {
    return convertMembers(Object.fromEntries(value), depth, value);
  }
  if (value instanceof Map || value instanceof Set || (ArrayBuffer.isView(value) && Symbol.iterator in value)) {
    return convertItems([...(value as Iterable<unknown>)], depth, value);
  }
  if ('then' in value && typeof value.then === 'function') throw new Unsendable('a promise that was not awaited');
  const members: JsonObject = { ...value };
  const kind = Symbol.toStringTag in value ? String(value[Symbol.toStringTag]) : value.constructor?.name;
  if (kind && kind !== 'Object' && Object.keys(members).length === 0) {
    throw new Unsendable(`an object (${kind}) with no public fields`);
  }
  return convertMembers(members, depth, value);
}
