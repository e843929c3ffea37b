import type { Identity } from '../auth/caller.js';
import type { Eventually } from '../base/eventually.js';
import type { JsonObject } from '../base/json.js';
import type { RevisionName } from '../protocol/revisions.js';
import type { Parsed, Schema } from '../schema/schema.js';
import type { Call, Service } from './contract/call.js';
import type { Context } from './contract/context.js';
import type { Tool, ToolChanges } from './contract/items.js';
import type { ResourceHandler, ResourceOptions, ToolOptions } from './contract/options.js';

/** Adds to what a server can do. `Inputs` has each method's `input`, and is inferred. */
export interface Extension<Inputs = Record<string, unknown>, Vars = Record<string, unknown>> {
  /** A reversed domain name and a name, such as `com.example/audit`. */
  readonly id: string;
  /** What clients find under `capabilities.extensions[id]`. Default: `{}` if it has methods, and otherwise no entry. */
  readonly capabilities?: JsonObject;
  /** The first revision that has its methods and capabilities. Default: all have them. */
  readonly since?: RevisionName;
  /** It keeps nothing of its own, so the first with this id serves for all that mounted servers bring, and stays. */
  readonly shared?: boolean;
  /** JSON-RPC methods, by name. */
  readonly methods?: { readonly [Name in keyof Inputs]: Method<Inputs[Name], Vars> };
  /** Checks for further keys in the `notifications` of `subscriptions/listen`. One throws to refuse. */
  readonly subscriptions?: Readonly<Record<string, (value: unknown, call: Call) => unknown>>;
  /** HTTP routes, by path. A path that ends in `/` also takes all below it. */
  readonly routes?: Readonly<Record<string, Route<Vars>>>;
  /** Further options that tools, resources and prompts take. Their values are in an item's `options`. */
  readonly options?: readonly string[];
  /** Further members of the context. Each function is called when its member is read. */
  readonly context?: Readonly<Record<string, (call: Call) => unknown>>;
  /**
   * Gives the changes to make to a tool of this server, if any. It is called again in each server that mounts the
   * tool, with the name that it has there. It throws to refuse the tool's options.
   */
  wrap?(tool: Tool, companions: Companions): ToolChanges | undefined | false;
  /** Runs for each transport that serves the server. Requests wait for it, and if it fails nothing is served. */
  start?(service: Service): unknown;
  /** Runs when that transport closes, after its calls have ended. */
  close?(service: Service): unknown;
}

export interface Method<Input = unknown, Vars = Record<string, unknown>> {
  /** An object schema for the parameters, apart from `_meta`. Without one they are not checked. */
  readonly input?: Input;
  /** The OAuth scopes that a caller needs. */
  readonly scopes?: readonly string[];
  /** The parameter that 2026-07-28 clients must repeat in the `Mcp-Name` header. */
  readonly nameHeader?: string;
  /** It only looks at work that another call has started, so limits on running calls let it pass. */
  readonly follows?: boolean;
  /** Gives the result: an object, or nothing for an empty one. */
  run(params: Input extends Schema ? Parsed<Input> : JsonObject, ctx: Context<Vars>, call: Call): unknown;
}

export interface Route<Vars = Record<string, unknown>> {
  /** The OAuth scopes that a caller needs. */
  readonly scopes?: readonly string[];
  /** Takes the place of the server's `auth`, for callers who send no token. Nothing refuses; a `Response` is sent. */
  identify?(request: Request): Eventually<Identity | Response | 'anyone' | undefined | null | false>;
  /** `ctx.params.path` is the path from the route's own on, wherever the handler is mounted. */
  run(
    request: Request,
    ctx: Context<Partial<Vars>> & { readonly params: { path: string } },
    call: Call,
  ): Eventually<Response>;
}

/** Adds items that come and go with a tool, behind its scopes and middleware. */
export interface Companions {
  /** Middleware sees a call to it under the name of the tool that it serves. */
  tool(name: string, options: ToolOptions, changes: ToolChanges & Required<Pick<ToolChanges, 'run'>>): Tool;
  resource(uri: string, options: ResourceOptions, handler: ResourceHandler): void;
}

/** Gives the extension as it is. It lets the compiler infer each method's parameters away from `server.extend()`. */
export function defineExtension<Inputs, Vars = Record<string, unknown>>(
  extension: Extension<Inputs, Vars>,
): Extension<Inputs, Vars> {
  return extension;
}
