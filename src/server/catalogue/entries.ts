import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { checkOptions, checkScopes } from '../../base/options.js';
import type { LogLevel } from '../../protocol/peer.js';
import { toJson, type Withhold } from '../../protocol/sendable.js';
import type { UriTemplate, Variables } from '../../protocol/uri-template.js';
import type { HeaderParameter } from '../../schema/header-parameters.js';
import type { Checked } from '../../schema/schema.js';
import type { Call } from '../contract/call.js';
import type { ToolResult } from '../contract/content.js';
import type { Context } from '../contract/context.js';
import type { Item, ItemKind, Tool } from '../contract/items.js';
import type { Completer, ItemOptions } from '../contract/options.js';
import type { Extension } from '../extension.js';
import type { Passing } from '../results/prepared.js';
import type { Chain } from './chain.js';

/** What an entry needs of a call, beyond what extensions get. */
export interface EntryCall extends Call, Passing {
  returned: unknown;
  /** The 2025 session that it is part of. */
  readonly session: string | undefined;
  /** The least severe log messages that the client wants, if it wants any. */
  readonly logLevel: LogLevel | undefined;
  /** What keeps the errors in data from a caller who would not be shown them if they were thrown. */
  readonly withhold: Withhold | undefined;
  readonly hasAsked: boolean;
  readonly aborted: boolean;
  /** The context for the code of a server that knows the tool or prompt by this name. */
  contextAs(name: string | undefined): Context;
  /** Tells the handler to stop. The request is still answered when it does. */
  abort(reason: Error): void;
  /** Keeps the call counted until some work has ended that its answer does not wait for. */
  linger(work: PromiseLike<unknown>): void;
}

/** One server that an entry was mounted from: its middleware and extensions, and the name that it knows the entry by. */
export interface Layer {
  readonly middleware: Chain;
  readonly extensions: { readonly all: Iterable<Extension> };
  readonly name: string | undefined;
}

/** What stands between a request and an entry, besides the middleware of the server that is served. */
export interface Guards {
  readonly scopes: readonly string[] | undefined;
  /** Outermost first. */
  readonly layers: readonly Layer[];
  /** The extensions whose code it runs. */
  readonly wrappers?: readonly Extension[];
}

type BaseEntry = Omit<Item, 'kind'> & Guards;

export interface ToolEntry extends Tool, Pick<Guards, 'layers'> {
  readonly headers: readonly HeaderParameter[];
  /** The extensions that wrap it, innermost first. */
  readonly wrappers: readonly Extension[];
  /** For a companion, the tool that it serves. Middleware sees that name, so what guards that tool guards this one. */
  readonly serves?: string;
  /** A mount's prefix is not added, because code that we did not write calls it by this name. */
  readonly keepsName?: boolean;
  run(input: unknown, call: EntryCall): Eventually<ToolResult>;
  /** Makes a result of data, as if the handler had returned it. */
  resultOf?(value: unknown, call: EntryCall): Eventually<ToolResult>;
}

/** `name` is what the server that it was added to calls the prompt. */
export type Suggest = (
  typed: string,
  others: Record<string, string>,
  call: EntryCall,
  name?: string,
) => ReturnType<Completer>;

export type Completers = Pick<ReadonlyMap<string, Suggest>, 'get'>;

export interface PromptEntry extends BaseEntry {
  readonly kind: 'prompt';
  readonly completers: Completers;
  check(args: JsonObject, call: Call): Eventually<Checked>;
  run(input: unknown, call: EntryCall): Eventually<object>;
}

export interface ResourceEntry extends BaseEntry {
  readonly kind: 'resource';
  read(uri: string, variables: Variables, call: EntryCall): Eventually<object>;
}

export interface TemplateEntry extends Omit<ResourceEntry, 'kind'> {
  readonly kind: 'template';
  readonly template: Pick<UriTemplate, 'match' | 'prefix'>;
  /** It is asked only for a URI that nothing else has. */
  readonly lastResort?: boolean;
  readonly completers: Completers;
  readonly list: ((call: EntryCall) => Promise<JsonObject[]>) | undefined;
}

export type Entry = ToolEntry | PromptEntry | ResourceEntry | TemplateEntry;

export type EntryOf<Kind extends ItemKind> = Extract<Entry, { kind: Kind }>;

export const ITEM_OPTIONS = ['title', 'description', 'icons', 'scopes', 'meta', 'listed'];

/** The common part of an entry that is listed, and open to all. */
export function plainEntry(name: string, listing: JsonObject): BaseEntry {
  return { name, ownName: name, listing, listed: true, scopes: undefined, options: {}, layers: [] };
}

/** Checks what every registration has in common, and gives the common part of its entry. `declared` has extensions' options. */
export function describeItem(
  what: string,
  name: unknown,
  options: ItemOptions,
  handler: unknown,
  ownOptions: readonly string[],
  declared: readonly string[],
): BaseEntry & { where: string } {
  if (typeof name !== 'string' || !name)
    throw new TypeError(`A ${what} needs a name: server.${what}(name, options, handler).`);
  const where = `The ${what} "${name}"`;
  if (typeof handler !== 'function')
    throw new TypeError(`${where} needs a function: server.${what}(name, options, handler).`);
  checkOptions(options, [...ITEM_OPTIONS, ...ownOptions, ...declared], where);
  const { title, description, icons, scopes, meta, listed = true } = options;
  checkScopes(scopes, where);
  if (typeof listed !== 'boolean') throw new TypeError(`${where}: listed must be true or false.`);
  // A client refuses a whole list over one malformed item.
  if (![title, description].every((text) => text === undefined || typeof text === 'string')) {
    throw new TypeError(`${where} needs strings for its title and description.`);
  }
  if (icons !== undefined && !(Array.isArray(icons) && icons.every((icon) => typeof icon?.src === 'string'))) {
    throw new TypeError(`${where} needs its icons as [{ src: 'https://…' }].`);
  }
  const listing = { name, title, description, icons, _meta: toJson(meta, `${where}: meta`) };
  const given = Object.entries(options).filter(([option, value]) => value !== undefined && declared.includes(option));
  return {
    ...plainEntry(name, listing),
    where,
    listed,
    scopes: scopes?.length ? scopes : undefined,
    options: Object.fromEntries(given),
  };
}
