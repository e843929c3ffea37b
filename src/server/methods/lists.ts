import { LONG_TEXT } from '../../base/bytes.js';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { CacheHints } from '../../protocol/cache-hints.js';
import { downgrade } from '../../protocol/downgrade.js';
import { invalidParams } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Entry, TemplateEntry } from '../catalogue/entries.js';
import type { Shelf } from '../catalogue/shelf.js';
import type { Call } from '../contract/call.js';
import type { ItemKind } from '../contract/items.js';
import { type Finished, prepared } from '../results/prepared.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';

const FIELDS: Record<ItemKind, string> = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  template: 'resourceTemplates',
};

type Encoded = Finished & { readonly json: string };

interface Row {
  readonly place: number;
  readonly item: JsonObject;
  readonly json: string;
}

/** Answers a list request. Items are serialised once for all callers who see the same, and so is the first page. */
export function list(kind: ItemKind, call: ServedCall): Eventually<object> {
  const { core, revision } = call;
  const { template } = core.catalogue.shelves;
  const shelf = core.catalogue.shelves[kind] as Shelf<Entry>;
  const toRow = (listing: JsonObject, place: number): Row => {
    const item = downgrade(kind === 'tool' ? 'tool' : 'item', listing, revision);
    return { place, item, json: JSON.stringify(item) };
  };
  const rules = shelf.derive('rules', () => [...new Set([...shelf.places.keys()].flatMap(rulesOf))]);
  const passed = rules.map((rule) => (typeof rule === 'string' ? call.hasScope(rule) : Boolean(rule(call))));
  const listers = kind === 'resource' ? template.derive('listers', () => template.all.filter((one) => one.list)) : [];
  const mayDiffer = rules.length > 0 || listers.length > 0 || core.middleware.for(call.method).length > 0;
  const hints = mayDiffer ? { ...core.cache, cacheScope: 'private' as const } : core.cache;
  const view = `${revision.name} ${hints.cacheScope} ${passed.map(Number).join('')}`;
  const rows = shelf.derive(`rows ${view}`, () => {
    const failed = new Set<unknown>(rules.filter((_, at) => !passed[at]));
    return [...shelf.places]
      .filter(([entry]) => !rulesOf(entry).some((rule) => failed.has(rule)))
      .map(([entry, place]) => toRow(entry.listing, place));
  });
  const after = readCursor(kind, call.params.cursor);
  const pageOf = (all: readonly Row[]): Encoded => page(kind, all, after, call, hints);
  if (listers.length === 0)
    return prepared(after > 0 ? pageOf(rows) : shelf.derive(view, () => withBytes(pageOf(rows))));
  return Promise.all(listers.filter((entry) => call.sees(entry)).map((entry) => listedBy(entry, call))).then((found) =>
    prepared(pageOf([...rows, ...found.flat().map((listing, at) => toRow(listing, shelf.end + 1 + at))])),
  );
}

function withBytes(encoded: Encoded): Encoded {
  return encoded.json.length < LONG_TEXT ? encoded : { ...encoded, bytes: new TextEncoder().encode(encoded.json) };
}

/** Its scopes, and its own condition. */
function rulesOf({ scopes = [], listed }: Entry): (string | ((call: Call) => boolean))[] {
  return typeof listed === 'function' ? [...scopes, listed] : [...scopes];
}

async function listedBy(entry: TemplateEntry, call: ServedCall): Promise<JsonObject[]> {
  const listed = await throughLayers(entry, call, async () => ({ resources: await entry.list?.(call) }));
  return (listed as { resources?: JsonObject[] }).resources ?? [];
}

function readCursor(kind: ItemKind, cursor: unknown): number {
  if (cursor === undefined || cursor === null) return 0;
  const [, cursorKind, place] = /^(\w+):([1-9]\d{0,14})$/.exec(typeof cursor === 'string' ? cursor : '') ?? [];
  if (cursorKind === kind) return Number(place);
  throw invalidParams('The cursor is not one that this list gave. Start again without one.');
}

function page(
  kind: ItemKind,
  all: readonly Row[],
  after: number,
  { core, revision }: ServedCall,
  hints: CacheHints,
): Encoded {
  const rows: Row[] = [];
  // A character takes at most three bytes, so a page always fits in a reply.
  let room = Math.min(LIMITS.pageBytes, core.limits.resultBytes) / 3;
  let cursor: { nextCursor: string } | undefined;
  for (const row of all) {
    if (row.place <= after) continue;
    room -= row.json.length + 1;
    if (rows.length >= core.pageSize || (room < 0 && rows.length > 0)) {
      cursor = { nextCursor: `${kind}:${rows.at(-1)?.place}` };
      break;
    }
    rows.push(row);
  }
  const [field, rest] = [FIELDS[kind], { ...cursor, ...(revision.stateless && hints) }];
  const tail = JSON.stringify(rest).slice(1);
  return {
    json: `{"${field}":[${rows.map(({ json }) => json).join(',')}]${tail === '}' ? '' : ','}${tail}`,
    revision,
    fields: [field, ...Object.keys(rest)],
    value: () => ({ [field]: rows.map(({ item }) => item), ...rest }),
  };
}
