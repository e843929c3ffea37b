import { readFile, realpath } from 'node:fs/promises';
import { sep } from 'node:path';
import { readUpTo } from '../../base/body.js';
import { formatBytes, MiB } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { type JsonSchema, resolveRef } from '../../schema/json-schema.js';

const MOST_DOCUMENTS = 10_000;
const MOST_BYTES = 128 * MiB;

/** Where the documents that references lead to are kept, so that every reference is local afterwards. */
const OTHERS = 'x-tsugite-documents';
const FETCH_MS = 30_000;

/** Reads an OpenAPI document, and those that it refers to within its folder or under one of `allowed`. */
export async function loadDocument(
  url: URL,
  allowed: readonly URL[] = [],
  headers?: Record<string, string>,
): Promise<JsonObject> {
  const root = await read(url, headers);
  if (!isObject(root) || !/^3(?:\.|$)/.test(String(root.openapi))) {
    const what =
      isObject(root) && root.swagger
        ? 'is Swagger 2. Convert it to OpenAPI 3'
        : 'is not an OpenAPI 3 document: it has no "openapi: 3.x"';
    throw new TypeError(`${nameOf(url)} ${what}.`);
  }
  const folders = url.protocol === 'file:' ? [new URL('.', url), ...allowed] : allowed;
  const others: unknown[] = [];
  const places = new Map([[url.href, '#']]);
  const pending: [unknown, URL][] = [[root, url]];
  for (const [document, base] of pending) {
    for (const holder of references(document, base === url)) {
      const target = new URL(holder.$ref, base);
      const pointer = target.hash.slice(1);
      target.hash = '';
      if (!places.has(target.href)) {
        if (!(await isWithin(target, folders)))
          throw new TypeError(
            `${nameOf(base)} refers to ${nameOf(target)}, which is not in its folder on this machine. To allow that, add it to allowReferences.`,
          );
        if (others.length >= MOST_DOCUMENTS)
          throw new TypeError(`${nameOf(url)} refers to more than ${MOST_DOCUMENTS} documents.`);
        const other = await read(target, target.origin === url.origin ? headers : undefined);
        places.set(target.href, `#/${OTHERS}/${others.push(other) - 1}`);
        pending.push([other, target]);
      }
      holder.$ref = places.get(target.href) + pointer;
    }
  }
  return { ...root, [OTHERS]: others };
}

/** What a value stands for, through any chain of references. */
export function follow<T>(value: T | { $ref: string }, document: JsonObject): T {
  let found: unknown = value;
  for (let steps = 0; isObject(found) && typeof found.$ref === 'string'; steps++) {
    const { $ref, ...beside } = found;
    const target = steps < 100 ? resolveRef($ref, document as JsonSchema) : undefined;
    if (target === undefined) throw new Error(`the reference ${$ref} leads nowhere`);
    found = isObject(target) ? { ...target, ...beside } : target;
  }
  return found as T;
}

/** A URL's query may hold a key. */
const nameOf = (url: URL): string =>
  url.protocol === 'file:' ? decodeURIComponent(url.pathname) : url.origin + url.pathname;

function references(document: unknown, isRoot: boolean): { $ref: string }[] {
  const found: { $ref: string }[] = [];
  // YAML's aliases can share a part many times over, or make a cycle.
  const seen = new Set([document]);
  for (const part of seen) {
    if (typeof part !== 'object' || part === null) continue;
    const { $ref } = part as JsonObject;
    if (typeof $ref === 'string' && !(isRoot && $ref.startsWith('#'))) found.push(part as { $ref: string });
    for (const key in part) {
      const child = (part as JsonObject)[key];
      const isData =
        (key === 'example' || key === 'examples') && !(isObject(child) && ('type' in child || '$ref' in child));
      if (typeof child === 'object' && !isData) seen.add(child);
    }
  }
  return found;
}

async function isWithin(target: URL, folders: readonly URL[]): Promise<boolean> {
  for (const folder of folders.filter(({ protocol, host }) => protocol === target.protocol && host === target.host)) {
    if (!`${target.pathname}/`.startsWith(folder.pathname.replace(/\/?$/, '/'))) continue;
    if (target.protocol !== 'file:') return true;
    // A link may lead out. A file that is missing gets its own error later.
    const [real, top] = await Promise.all([realpath(target).catch(() => undefined), realpath(folder)]);
    if (real === undefined || (real + sep).startsWith(top.replace(/[/\\]?$/, sep))) return true;
  }
  return false;
}

async function read(url: URL, headers: Record<string, string> | undefined): Promise<unknown> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(
      url.protocol === 'file:' ? await readFile(url) : await download(url, headers),
    );
    if (text.trimStart().startsWith('{')) {
      try {
        return JSON.parse(text);
      } catch {
        // YAML takes trailing commas, and its errors name the line.
      }
    }
    const { load, CORE_SCHEMA, mergeTag } = await import('js-yaml');
    return load(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
  } catch (error) {
    throw new TypeError(`${nameOf(url)} cannot be read: ${messageOf((error as Error).cause ?? error)}`);
  }
}

async function download(url: URL, headers: Record<string, string> | undefined): Promise<ArrayBuffer> {
  const response = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(FETCH_MS) });
  const moved = response.headers.get('location');
  if (!response.ok)
    throw new Error(moved ? `it has moved to ${moved}. Use that URL.` : `the answer was HTTP ${response.status}.`);
  const blob = await readUpTo(response.body, MOST_BYTES);
  if (blob) return blob.arrayBuffer();
  throw new Error(`it is over the limit of ${formatBytes(MOST_BYTES)}.`);
}
