import type { Icon } from '@modelcontextprotocol/client';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { checkOptions, checkScopes } from '../../base/options.js';
import { toJson } from '../../protocol/sendable.js';
import type { UriTemplate, Variables } from '../../protocol/uri-template.js';
import type { HeaderParameter } from '../../schema/header-parameters.js';
import type { Checked } from '../../schema/schema.js';
import type { Site } from '../extension.js';
import type { Call } from '../runtime/call.js';
import type { Middleware } from '../runtime/middleware.js';
import type { Completers } from './completions.js';
import type { Core } from './core.js';

/** The options that tools, resources and prompts share. */
export interface ItemOptions {
  /** A name for people to read. */
  title?: string;
  /** Tells the model what this is for, and when to use it. */
  description?: string;
  icons?: Icon[];
  /** The OAuth scopes that a caller needs. On stdio the caller is the local user, who has them all. */
  scopes?: string[];
  /** Listed as `_meta`. */
  meta?: JsonObject;
}

/** One server that an entry was mounted from: its middleware, and the name that it knows the entry by. */
export interface Layer {
  readonly middleware: readonly Middleware[];
  readonly name: string | undefined;
}

interface BaseEntry {
  /** What requests name it by: a name, a URI or a URI template. */
  readonly key: string;
  /** Its item in a list, as the newest revision defines it. */
  readonly listing: JsonObject;
  readonly scopes: readonly string[] | undefined;
  /** Outermost first. */
  readonly layers: readonly Layer[];
  /** It answers, but no list shows it. */
  readonly unlisted?: boolean;
  /** Whether a caller's lists show it. Entries that share a rule should share one function, as each is run for each list. */
  readonly shownTo?: (call: Call) => boolean;
  /** The protocol extensions that it makes the server advertise. */
  readonly extensions?: readonly string[];
}

export interface ToolEntry extends BaseEntry {
  readonly kind: 'tool';
  readonly headers: readonly HeaderParameter[];
  /** The tool that this one serves. Middleware sees that name, so whatever guards that tool guards this one. */
  readonly companionOf?: string;
  readonly site?: Site;
  /** It runs again for each round, and keeps no handler waiting. */
  readonly replays?: boolean;
  /** A mount's prefix is not added, because a page that we did not write calls it by this name. */
  readonly keepsName?: boolean;
  /** Marks the tools that one search tool finds. */
  readonly group?: object;
  /** Turns a request for this tool into one for another, before any middleware sees it. */
  readonly redirect?: (params: JsonObject, core: Core) => JsonObject | undefined;
  /** The entries that stand for it in a catalogue, if not just itself. */
  readonly expand?: (tool: ToolEntry) => Entry[];
  /** It only waits for work that another call has started. */
  readonly follows?: boolean;
  /** Validates and repairs arguments. */
  check(args: JsonObject, call: Call): Eventually<Checked>;
  /** Makes a result of data, as if the handler had returned it. */
  resultOf?(value: unknown, call: Call): Eventually<object>;
  /** `input` is what `check` gave. `observe` is told that, and what the handler returned. */
  run(input: unknown, call: Call, observe?: (input: unknown, value: unknown) => void): Eventually<object>;
}

export interface PromptEntry extends BaseEntry, Pick<ToolEntry, 'check'> {
  readonly kind: 'prompt';
  readonly completers: Completers;
  run(input: unknown, call: Call): Eventually<object>;
}

export interface ResourceEntry extends BaseEntry {
  readonly kind: 'resource';
  read(uri: string, variables: Variables, call: Call): Eventually<object>;
}

export interface TemplateEntry extends Omit<ResourceEntry, 'kind'> {
  readonly kind: 'template';
  readonly template: Pick<UriTemplate, 'match' | 'prefix'>;
  /** It is asked only for a URI that nothing else has. */
  readonly lastResort?: boolean;
  readonly completers: Completers;
  readonly list: ((call: Call) => Promise<JsonObject[]>) | undefined;
}

export type Entry = ToolEntry | PromptEntry | ResourceEntry | TemplateEntry;

export type Kind = Entry['kind'];

export type EntryOf<K extends Kind> = Extract<Entry, { kind: K }>;

const ITEM_OPTIONS = ['title', 'description', 'icons', 'scopes', 'meta'];

/** Checks what every registration has in common, and gives the common part of its entry. */
export function describeItem(
  what: string,
  key: unknown,
  options: ItemOptions,
  handler: unknown,
  ownOptions: readonly string[],
): BaseEntry & { where: string } {
  if (typeof key !== 'string' || !key)
    throw new TypeError(`A ${what} needs a name: server.${what}(name, options, handler).`);
  const where = `The ${what} "${key}"`;
  if (typeof handler !== 'function')
    throw new TypeError(`${where} needs a function: server.${what}(name, options, handler).`);
  checkOptions(options, [...ITEM_OPTIONS, ...ownOptions], where);
  const { title, description, icons, scopes, meta } = options;
  checkScopes(scopes, where);
  // A client refuses a whole list over one malformed item.
  if (![title, description].every((text) => text === undefined || typeof text === 'string')) {
    throw new TypeError(`${where} needs strings for its title and description.`);
  }
  if (icons !== undefined && !(Array.isArray(icons) && icons.every((icon) => typeof icon?.src === 'string'))) {
    throw new TypeError(`${where} needs its icons as [{ src: 'https://…' }].`);
  }
  const listing = { name: key, title, description, icons, _meta: toJson(meta, `${where}: meta`) };
  return { key, where, listing, scopes: scopes?.length ? scopes : undefined, layers: [] };
}
