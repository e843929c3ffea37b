import type { Implementation } from '@modelcontextprotocol/client';
import { checkCount, checkOptions } from '../../base/options.js';
import { VERSION } from '../../base/version.js';
import { type CacheHints, type CacheOptions, toCacheHints } from '../../protocol/cache-hints.js';
import { DEFAULT_LIMITS, type Limits } from '../../protocol/limits.js';
import { META } from '../../protocol/peer.js';
import type { Extension } from '../extension.js';
import { Catalogue } from './catalogue.js';
import { Chain } from './chain.js';
import { nameWarner } from './names.js';

export interface ServerOptions extends Omit<Implementation, 'version'> {
  /** Default: `'0.0.0'`. */
  version?: string;
  /** Tells the model how to use the server as a whole. */
  instructions?: string;
  /** The most items in one page of a list. By default a list is split only when it is megabytes long. */
  pageSize?: number;
  /** Cache hints for the lists and for `server/discover`. */
  cache?: CacheOptions;
  limits?: Partial<Limits>;
}

const OPTIONS = [
  'name',
  'version',
  'title',
  'description',
  'icons',
  'websiteUrl',
  'instructions',
  'pageSize',
  'cache',
  'limits',
];

/** Where an `McpServer` keeps its `Core`. It is registered, so that another copy of this package recognises it. */
export const CORE: unique symbol = Symbol.for('tsugite.core');

/**
 * The version of what one copy of this package uses of another's server: `Core`, `Catalogue`, entries, `EntryCall`
 * and the contract of extensions. A change to those that an older copy could not follow needs a new number.
 */
const SEAM = 1;

/** What the package adds to the core in every server. */
export interface BuiltIn {
  /** Their options and context members are always known. Each is added when a tool first has one of its options. */
  readonly extensions: readonly Extension[];
  /** Their limits' defaults. */
  readonly limits: Partial<Limits>;
}

/** The state behind an `McpServer`, which transports read. Nothing in it is about a caller. */
export class Core {
  readonly seam = SEAM;
  readonly packageVersion = VERSION;
  readonly info: Implementation;
  readonly instructions: string | undefined;
  readonly pageSize: number;
  readonly cache: CacheHints;
  readonly limits: Limits;
  middleware = new Chain();
  readonly catalogue: Catalogue;
  /** The `_meta` that names this server in each 2026-07-28 result, and its JSON. */
  readonly signature: object;
  readonly signatureJson: string;

  constructor(
    options: ServerOptions,
    readonly builtIn: BuiltIn,
  ) {
    checkOptions(options, OPTIONS, 'new McpServer()');
    const { instructions, pageSize, cache, limits = {}, version = '0.0.0', ...info } = options;
    if (typeof info.name !== 'string' || !info.name || typeof version !== 'string') {
      throw new TypeError(
        "A server needs a name, and a string for its version: new McpServer({ name: 'shop', version: '1.0.0' }).",
      );
    }
    const where = `The server "${info.name}"`;
    checkCount(pageSize, `${where}: pageSize`);
    const defaults = { ...DEFAULT_LIMITS, ...builtIn.limits };
    checkOptions(limits, Object.keys(defaults), `${where}: limits`);
    const given = Object.entries(limits).filter(([, value]) => value !== undefined);
    for (const [name, value] of given) checkCount(value, `${where}: limits.${name}`);
    this.info = { ...info, version };
    this.instructions = instructions;
    this.pageSize = pageSize ?? Number.POSITIVE_INFINITY;
    this.cache = toCacheHints(cache, where);
    // Whoever allows larger messages needs the room to hold one.
    const heldBytes = Math.max(DEFAULT_LIMITS.heldBytes, 16 * (limits.messageBytes ?? 0));
    this.limits = { ...defaults, heldBytes, ...Object.fromEntries(given) } as Limits;
    this.signature = { [META.server]: { name: info.name, version } };
    this.signatureJson = JSON.stringify(this.signature);
    const warn = nameWarner(info.name);
    this.catalogue = new Catalogue((entry) => {
      // A mounted tool's characters were judged by its own server.
      if (entry.kind === 'tool' && entry.listed && entry.name !== entry.layers[0]?.name) warn(entry.name);
    });
  }
}

/** An `McpServer` of any copy of this package. `Needs` is what it expects in `ctx.var` from a server that mounts it. */
export interface AnyServer<Needs = never> {
  /** Only a type. */
  readonly '~needs': (vars: Needs) => void;
}

export function coreOf(server: AnyServer, where: string): Core {
  const core = (server as { [CORE]?: Core } | undefined)?.[CORE];
  if (core?.seam === SEAM) return core;
  if (core)
    throw new TypeError(
      `${where} got a server from tsugite ${core.packageVersion ?? '0.1.0'}, which tsugite ${VERSION} cannot use. Have both use one version, as with npm's "overrides".`,
    );
  throw new TypeError(
    `${where} takes an McpServer from 'tsugite'${server instanceof Promise ? ', and got a promise: await it' : ''}.`,
  );
}
