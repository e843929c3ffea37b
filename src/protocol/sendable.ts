import { fromUint8Array } from 'js-base64';
import { messageOf } from '../base/errors.js';
import { formatPath, type JsonObject } from '../base/json.js';
import { ToolError } from './errors.js';
import { LIMITS } from './limits.js';

/** Gives what stands for an `Error` in data, for a reader who may not see it whole. */
export type Withhold = (error: Error) => JsonObject;

/** Thrown from deep in a value. Each level that it passes adds itself, so the fast path tracks nothing. */
class Unsendable {
  readonly steps: { holder: object; key: string | number }[] = [];
  constructor(readonly what: string) {}
}

/**
 * Gives a value that `JSON.stringify` writes without loss: the same value where it is plain already.
 * What has no such form is a `ToolError` that names its path, starting from `root`.
 */
export function toJson(value: unknown, root: string, withhold?: Withhold): unknown {
  try {
    return value === undefined ? value : convert(value, 0, withhold);
  } catch (error) {
    if (!(error instanceof Unsendable)) throw error;
    const steps = error.steps.reverse();
    const cycle = steps.findIndex(({ holder }, at) => steps.findIndex((step) => step.holder === holder) < at);
    const path = steps.slice(0, cycle < 0 ? 20 : cycle).map((step) => step.key);
    const what = cycle < 0 ? error.what : 'a circular reference';
    const instance = steps.find(
      ({ holder, key }) => !Array.isArray(holder) && key in holder && !Object.hasOwn(holder, key),
    );
    const advice = instance ? ` Getters are sent too. To leave out "${instance.key}", give its class a toJSON().` : '';
    throw new ToolError(
      `${formatPath([root, ...path])} is ${what}, which JSON cannot carry.${advice}${root === 'result' ? ' The call itself has run.' : ''}`,
    );
  }
}

/** Also true of an error from another realm, as Node's own are under Jest. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}

/** An object's public data as a plain object: its fields, and the getters of its classes. */
export function membersOf(value: object): JsonObject {
  let from: object | null = Object.getPrototypeOf(value);
  if (from === Object.prototype) return value as JsonObject;
  // A function that an instance holds is a method that was written as an arrow.
  const keys = new Set(Object.keys(value).filter((key) => !from || typeof (value as JsonObject)[key] !== 'function'));
  // The last link is some realm's Object.prototype.
  for (; from && Object.getPrototypeOf(from); from = Object.getPrototypeOf(from))
    for (const key of dataKeysOf(from)) keys.add(key);
  return Object.fromEntries(Array.from(keys, (key) => [key, (value as JsonObject)[key]]));
}

/** An object as the data that would be sent for it, with what it holds left as it is where that is possible. */
export function asData(value: object, withhold: Withhold | undefined): unknown {
  const isSpecial = isError(value) || isOpaque(value) || typeof (value as JsonObject).toJSON === 'function';
  return isSpecial ? toJson(value, 'result', withhold) : membersOf(value);
}

/** What a Map, a Response or a stream holds is not in its getters. */
function isOpaque(value: object): boolean {
  return Symbol.toStringTag in value || Symbol.iterator in value || Symbol.asyncIterator in value;
}

const dataKeys = new WeakMap<object, string[]>();

function dataKeysOf(prototype: object): string[] {
  let keys = dataKeys.get(prototype);
  if (!keys) {
    keys = Object.entries(Object.getOwnPropertyDescriptors(prototype))
      .filter(([, { get, enumerable, value }]) => get ?? (enumerable && typeof value !== 'function'))
      .map(([key]) => key);
    dataKeys.set(prototype, keys);
  }
  return keys;
}

function convert(value: unknown, depth: number, withhold: Withhold | undefined): unknown {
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
      if (Array.isArray(value)) {
        if (Object.values(value).length > value.length) throw withFields('an array', value);
        return convertItems(value, depth, withhold);
      }
      if (Object.getPrototypeOf(value) === Object.prototype && typeof (value as JsonObject).toJSON !== 'function') {
        return convertMembers(value as JsonObject, depth, withhold);
      }
      return convertInstance(value, depth, withhold);
    default:
      throw new Unsendable(value === undefined ? 'undefined' : `a ${typeof value}`);
  }
}

function withFields(what: string, value: object): Unsendable {
  const fields = Object.keys(value).filter((key) => !/^\d+$/.test(key));
  return new Unsendable(`${what} with fields besides its items (${fields.slice(0, 5).join(', ')})`);
}

function convertItems(items: unknown[], depth: number, withhold?: Withhold, holder: object = items): unknown[] {
  let copy = items;
  let key = 0;
  try {
    for (; key < items.length; key++) {
      const item = convert(items[key], depth + 1, withhold);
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

function convertMembers(members: JsonObject, depth: number, withhold?: Withhold, holder: object = members): JsonObject {
  let copy = members;
  let key = '';
  try {
    for (key in members) {
      const given = members[key];
      if (given === undefined) continue;
      const member = convert(given, depth + 1, withhold);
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

function convertInstance(value: object, depth: number, withhold: Withhold | undefined): unknown {
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new Unsendable('an invalid Date');
  if (value instanceof Uint8Array) return fromUint8Array(value);
  if (value instanceof ArrayBuffer) return fromUint8Array(new Uint8Array(value));
  // Before toJSON, with which some libraries' errors give away the request and its credentials.
  if (isError(value)) return withhold?.(value) ?? convertError(value, depth, withhold);
  if ('toJSON' in value && typeof value.toJSON === 'function') return convert(value.toJSON(), depth + 1, withhold);
  if (value instanceof RegExp) return String(value);
  if (value instanceof Map || value instanceof Set) {
    if (Object.keys(value).length > 0) throw withFields(value instanceof Map ? 'a Map' : 'a Set', value);
    return value instanceof Map && [...value.keys()].every((key) => typeof key === 'string')
      ? convertMembers(Object.fromEntries(value), depth, withhold, value)
      : convertItems([...value], depth, withhold, value);
  }
  if (ArrayBuffer.isView(value) && Symbol.iterator in value)
    return convertItems([...(value as Iterable<unknown>)], depth, withhold, value);
  if ('then' in value && typeof value.then === 'function') throw new Unsendable('a promise that was not awaited');
  const members = isOpaque(value) ? { ...value } : membersOf(value);
  const kind = Symbol.toStringTag in value ? String(value[Symbol.toStringTag]) : value.constructor?.name;
  if (kind && kind !== 'Object' && Object.keys(members).length === 0) {
    throw new Unsendable(`an object (${kind}) with no public fields`);
  }
  return convertMembers(members, depth, withhold, value);
}

/** The errors that are being converted, any of which may be the cause of its own cause. */
const converting = new Set<Error>();

/** An error often holds a socket or a request. Such a field says so, and does not fail the whole result. */
function convertError(error: Error, depth: number, withhold: Withhold | undefined): JsonObject {
  if (converting.has(error)) throw new Unsendable('a circular reference');
  const { name, cause, code, errors } = error as Error & JsonObject;
  const fields = Object.entries({ ...(error as object), name, message: messageOf(error), code, cause, errors });
  const converted = ([key, field]: [string, unknown]): [string, unknown] => {
    try {
      return [key, field === undefined || key === 'stack' ? undefined : convert(field, depth + 1, withhold)];
    } catch (problem) {
      if (problem instanceof Unsendable) return [key, '(left out, because JSON cannot carry it)'];
      throw problem;
    }
  };
  converting.add(error);
  try {
    return Object.fromEntries(fields.map(converted));
  } finally {
    converting.delete(error);
  }
}
