import type { GetPromptResult, ReadResourceResult } from '@modelcontextprotocol/client';
import { andThen, type Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { closest } from '../../base/options.js';
import { TASK_ROUTES } from '../../extensions/tasks/routes.js';
import { UNCACHED } from '../../protocol/cache-hints.js';
import { downgrade, downgradeBlock } from '../../protocol/downgrade.js';
import { invalidParams } from '../../protocol/errors.js';
import { checkLogLevel, META } from '../../protocol/peer.js';
import { REVISION_NAMES, type Revision } from '../../protocol/revisions.js';
import { normalizeUri } from '../../protocol/uri-template.js';
import { complete, completionSubject } from '../catalogue/completions.js';
import type { Core } from '../catalogue/core.js';
import type { Kind, ToolEntry } from '../catalogue/entries.js';
import { toPromptResult } from '../catalogue/prompts.js';
import {
  checkSubscribable,
  checkUri,
  readResource,
  resourceSubject,
  showVariables,
  toResourceResult,
} from '../catalogue/resources.js';
import { downgradeResult, isData, toToolResult } from '../results/tool-results.js';
import { argumentsFor, judgeArguments } from '../runtime/arguments.js';
import { Call } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import { derive, list } from './lists.js';
import { listen } from './subscriptions.js';

/** How one JSON-RPC method is served. */
export interface Route {
  run(call: Call): Eventually<object>;
  /** Set if only the revisions with, or only those without, a handshake define it. */
  readonly stateless?: boolean;
  /** Its handlers may ask the client. */
  readonly asks?: boolean;
  /** A failure is a result with `isError`, for the model to read. */
  readonly failsAsResult?: boolean;
  /** The parameters that the request stands for, if they are not its own. */
  redirect?(params: JsonObject, core: Core): JsonObject | undefined;
  /** Gives `ctx.name`. */
  subject?(call: Call): unknown;
  /** Whether the request only follows work that is under way, and starts none. */
  follows?(call: Call): boolean | undefined;
  /** What has to be done before the first middleware, so that it sees what the handler will. */
  prepare?(call: Call): Eventually<void>;
  /** Makes a result of what a middleware returned. `calledNext` tells whether that may be a changed result. */
  adopt?(value: unknown, call: Call, calledNext: boolean): Eventually<object>;
  /** Removes from a result what the revision does not define. */
  downgrade?(result: never, revision: Revision): object;
}

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

function extensionsOf({ catalogue }: Core): object | undefined {
  const shelf = catalogue.shelves.tool;
  const names = derive(shelf, 'extensions', () => [
    ...new Set([...shelf.entries.values()].flatMap(({ extensions }) => extensions ?? [])),
  ]);
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, {}])) : undefined;
}

function invoke(kind: 'tool' | 'prompt', call: Call): Eventually<object> {
  const { name } = call.params;
  if (typeof name !== 'string') throw invalidParams(`${call.method} needs params.name, a string.`);
  const { entries } = call.core.catalogue.shelves[kind];
  const entry = entries.get(name);
  if (!entry) {
    // Middleware may hide names from a caller, and a suggestion would give them away.
    const meant =
      call.core.middleware.length === 0 && call.connection.service.local && !call.auth
        ? closest(name, entries.keys())
        : undefined;
    throw invalidParams(`There is no ${kind} "${name}".${meant ? ` Did you mean "${meant}"?` : ''}`);
  }
  const run = (): Eventually<object> => andThen(argumentsFor(entry, call), (input) => entry.run(input, call));
  if (entry.layers.length === 0 && !entry.scopes) return run();
  return andThen(call.judgement ? undefined : prepare(kind, call), () => throughLayers(entry, call, run));
}

/** No schema is run for a caller who lacks the scopes, since it may hold the author's code. */
function prepare(kind: 'tool' | 'prompt', call: Call): Eventually<void> {
  const entry = call.core.catalogue.shelves[kind].entries.get(call.params.name as string);
  if (entry && (entry.scopes ?? []).every((scope) => call.hasScope(scope))) return judgeArguments(entry, call);
}

const toolOf = ({ params, core }: Pick<Call, 'params' | 'core'>): ToolEntry | undefined =>
  core.catalogue.shelves.tool.entries.get(params.name as string);

const byName = ({ params }: Call): unknown => params.name;

const listing = (kind: Kind): Route => ({
  run: (call) => list(kind, call),
  downgrade: (result: object, revision) => (revision.stateless ? { ...UNCACHED, ...result } : result),
});

/** A method by which a client with a handshake sets something for its session. */
function setting(read: (call: Call) => [setting: string, value: string | undefined]): Route {
  return {
    stateless: false,
    subject: resourceSubject,
    run(call) {
      const [name, value] = read(call);
      call.connection.applySetting(name, value);
      return andThen(call.connection.share?.(name, value), () => ({}));
    },
  };
}

const topicOf = ({ params }: Call): string => `uri:${normalizeUri(checkUri(params.uri))}`;

export const ROUTES: ReadonlyMap<string, Route> = new Map(
  Object.entries<Route>({
    'tools/call': {
      asks: true,
      failsAsResult: true,
      subject: (call) => toolOf(call)?.companionOf ?? call.params.name,
      redirect: (params, core) => toolOf({ params, core })?.redirect?.(params, core),
      follows: (call) => toolOf(call)?.follows,
      prepare: (call) => prepare('tool', call),
      run: (call) => invoke('tool', call),
      // A middleware's own data, as from a cache, passes the tool's `output` too.
      adopt: (value, call, calledNext) =>
        (isData(value, calledNext) && toolOf(call)?.resultOf?.(value, call)) ||
        toToolResult(value, call.withhold, calledNext),
      downgrade: downgradeResult,
    },
    'prompts/get': {
      asks: true,
      subject: byName,
      prepare: (call) => prepare('prompt', call),
      run: (call) => invoke('prompt', call),
      adopt: toPromptResult,
      downgrade: (result: GetPromptResult, revision) => ({
        ...result,
        messages: result.messages.map((one) => ({ ...one, content: downgradeBlock(one.content, revision) })),
      }),
    },
    'resources/read': {
      asks: true,
      subject: resourceSubject,
      prepare: showVariables,
      run: readResource,
      adopt: (value, call, calledNext) =>
        toResourceResult(value, checkUri(call.params.uri), undefined, call.withhold, calledNext),
      downgrade(result: ReadResourceResult, revision) {
        if (revision.stateless) return { ...UNCACHED, ...result };
        const contents = result.contents.map((one) => downgrade('item', one, revision));
        return { ...result, contents, ttlMs: undefined, cacheScope: undefined };
      },
    },
    'tools/list': listing('tool'),
    'prompts/list': listing('prompt'),
    'resources/list': listing('resource'),
    'resources/templates/list': listing('template'),
    'completion/complete': { subject: completionSubject, run: complete },
    'subscriptions/listen': { stateless: true, follows: () => true, run: listen },
    'server/discover': {
      stateless: true,
      run: ({ core }) => ({
        supportedVersions: REVISION_NAMES,
        capabilities: { ...CAPABILITIES, extensions: extensionsOf(core) },
        instructions: core.instructions,
        ...core.cache,
        _meta: { [META.server]: core.info },
      }),
    },
    initialize: {
      stateless: false,
      run: ({ core, peer: { revision } }) => ({
        protocolVersion: revision.name,
        capabilities: downgrade('capabilities', CAPABILITIES, revision),
        serverInfo: downgrade('server', core.info, revision),
        instructions: core.instructions,
      }),
    },
    ping: { stateless: false, run: () => ({}) },
    'resources/subscribe': setting((call) => [topicOf(call), checkSubscribable(call.params.uri, call)]),
    'resources/unsubscribe': setting((call) => [topicOf(call), undefined]),
    'logging/setLevel': setting(({ params }) => ['level', checkLogLevel(params.level)]),
    ...TASK_ROUTES,
  }),
);

/** A call that no request made, by which the server puts work for a caller through its own guards. */
export function internalCall(
  method: 'tools/call' | 'tools/list',
  params: JsonObject,
  { connection, peer, auth, address }: Pick<Call, 'connection' | 'peer' | 'auth' | 'address'>,
): Call {
  const channel = { streams: false, auth, address, send() {}, reply() {}, wait() {} };
  return new Call(method, ROUTES.get(method) as Route, params, peer, '', { id: 0, connection, channel, meta: {} });
}
