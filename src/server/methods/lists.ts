import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { CacheHints } from '../../protocol/cache-hints.js';
import { downgrade } from '../../protocol/downgrade.js';
import { invalidParams } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Shelf } from '../catalogue/catalogue.js';
import type { Entry, Kind, TemplateEntry } from '../catalogue/entries.js';
import type { Call } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import { Encoded } from '../runtime/replies.js';

const FIELDS: Record<Kind, string> = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  template: 'resourceTemplates',
};

interface Row {
  readonly place: number;
  readonly json: string;
}

/** Bounds the memory of lists that differ by caller. */
const MOST_DERIVED = 64;

/** Answers a list request. Items are serialised once for all callers who see the same, and so is the first page. */
export function list(kind: Kind, call: Call): Eventually<object> {
  const { shelves } = call.core.catalogue;
  const shelf = shelves[kind] as Shelf<Entry>;
  const { revision } = call.peer;
  const toRow = (listing: JsonObject, place: number): Row => ({
    place,
    json: JSON.stringify(downgrade(kind === 'tool' ? 'tool' : 'item', listing, revision)),
  });
  const rules = derive(shelf, 'rules', () => [...new Set([...shelf.places.keys()].flatMap(rulesOf))]);
  const passed = rules.map((rule) => passes(rule, call));
  const listers = kind === 'resource' ? derive(shelves.template, 'listers', () => listersOf(shelves.template)) : [];
  const mayDiffer = rules.length > 0 || listers.length > 0 || call.core.middleware.length > 0;
  const hints = mayDiffer ? { ...call.core.cache, cacheScope: 'private' as const } : call.core.cache;
  const view = `${revision.name} ${hints.cacheScope} ${passed.map(Number).join('')}`;
  if (shelf.derived.size > MOST_DERIVED) shelf.derived.clear();
  const rows = derive(shelf, `rows ${view}`, () => {
    const failed = new Set<unknown>(rules.filter((_, at) => !passed[at]));
    return [...shelf.places]
      .filter(([entry]) => !rulesOf(entry).some((rule) => failed.has(rule)))
      .map(([entry, place]) => toRow(entry.listing, place));
  });
  const after = readCursor(kind, call.params.cursor);
  if (listers.length > 0) {
    return Promise.all(listers.filter((entry) => isShown(entry, call)).map((entry) => listedBy(entry, call))).then(
      (found) => {
        const more = found.flat().map((listing, at) => toRow(listing, shelf.added + 1 + at));
        return page(kind, [...rows, ...more], after, call, hints);
      },
    );
  }
  return after > 0 ? page(kind, rows, after, call, hints) : derive(shelf, view, () => page(kind, rows, 0, call, hints));
}

/** A scope, or an entry's own condition. */
type Rule = string | ((call: Call) => boolean);

const rulesOf = ({ scopes = [], shownTo }: Entry): Rule[] => (shownTo ? [...scopes, shownTo] : [...scopes]);
const passes = (rule: Rule, call: Call): boolean => (typeof rule === 'string' ? call.hasScope(rule) : rule(call));

export function isShown(entry: Entry, call: Call): boolean {
  return rulesOf(entry).every((rule) => passes(rule, call));
}

export function derive<T>({ derived }: Pick<Shelf<Entry>, 'derived'>, key: unknown, make: () => T): T {
  if (!derived.has(key)) derived.set(key, make());
  return derived.get(key) as T;
}

function listersOf(shelf: Shelf<TemplateEntry>): TemplateEntry[] {
  return [...shelf.entries.values()].filter((entry) => entry.list);
}

async function listedBy(entry: TemplateEntry, call: Call): Promise<JsonObject[]> {
  const listed = await throughLayers(entry, call, async () => ({ resources: await entry.list?.(call) }));
  return (listed as { resources?: JsonObject[] }).resources ?? [];
}

function readCursor(kind: Kind, cursor: unknown): number {
  if (cursor === undefined || cursor === null) return 0;
  const [, cursorKind, place] = /^(\w+):([1-9]\d{0,14})$/.exec(typeof cursor === 'string' ? cursor : '') ?? [];
  if (cursorKind === kind) return Number(place);
  throw invalidParams('The cursor is not one that this list gave. Start again without one.');
}

function page(kind: Kind, rows: readonly Row[], after: number, { core, peer }: Call, hints: CacheHints): Encoded {
  const items: string[] = [];
  // A character takes at most three bytes, so a page always fits in a reply.
  let room = Math.min(LIMITS.pageBytes, core.limits.resultBytes) / 3;
  let last = after;
  let nextCursor: string | undefined;
  for (const { place, json } of rows) {
    if (place <= after) continue;
    room -= json.length + 1;
    if (items.length >= core.pageSize || (room < 0 && items.length > 0)) {
      nextCursor = `${kind}:${last}`;
      break;
    }
    items.push(json);
    last = place;
  }
  const rest = JSON.stringify({ nextCursor, ...(peer.revision.stateless && hints) }).slice(1);
  return new Encoded(`{"${FIELDS[kind]}":[${items.join(',')}]${rest === '}' ? '' : ','}${rest}`);
}
