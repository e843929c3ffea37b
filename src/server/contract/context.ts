import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  Root,
} from '@modelcontextprotocol/client';
import type { Caller } from '../../auth/caller.js';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Ability } from '../../protocol/abilities.js';
import type { LogLevel } from '../../protocol/peer.js';
import type { RevisionName } from '../../protocol/revisions.js';
import type { Parsed, Schema } from '../../schema/schema.js';
import type { MethodName, Methods } from './methods.js';
import type { State } from './state.js';

/** The host, as it describes itself. None of this is verified, so base no permission on it. */
export interface ClientInfo {
  readonly name: string | undefined;
  readonly version: string | undefined;
  readonly protocol: RevisionName;
  readonly capabilities: ClientCapabilities;
  /** Whether the method of that name would reach the host, so that a handler can take another path. */
  can(ability: Ability): boolean;
}

/** The HTTP request that brought a call. */
export interface HttpRequest {
  /** Without the credential that `auth` reads. Any client can send any header, unless a proxy in front sets it. */
  readonly headers: Headers;
  /** As this process got it. `X-Forwarded-*` headers do not change it. */
  readonly url: URL;
  /** The other end of the connection, which behind a proxy is the proxy. Absent where the runtime does not tell. */
  readonly address: string | undefined;
}

export interface QuestionOptions {
  /** The question's name on the wire. With one, a client may send the answer along with its first request. */
  key?: string;
}

/** A prompt, or a whole request. `maxTokens` defaults to 1024. */
export type SampleRequest = string | (Omit<CreateMessageRequestParams, 'maxTokens'> & { maxTokens?: number });

/** What a handler or middleware knows of its request, and what it can do before it answers. */
export interface Context<Vars = Record<string, unknown>> {
  /** The JSON-RPC method, such as `tools/call`. */
  readonly method: MethodName;
  /** The resource's URI, or the tool's or prompt's name on the server that this code was added to, with no later prefix. */
  readonly name: string | undefined;
  /** The request's parameters. Its `arguments` are those that the handler gets: repaired, validated and with defaults. */
  readonly params: JsonObject;
  /** The request's `_meta`. */
  readonly meta: JsonObject;
  /** The request's JSON-RPC id. It is unique only among one client's open requests. */
  readonly requestId: string | number | undefined;
  /** The HTTP request. It is absent on stdio. A call that asks questions keeps its first. */
  readonly request: HttpRequest | undefined;
  /** Values that middleware passes on to the handler. */
  // Mapped, so that with an interface for `Vars` this still passes for a plain `Context`.
  readonly var: { [Name in keyof Vars]: Vars[Name] };
  readonly client: ClientInfo;
  /** The verified caller. On stdio it is the subject `local`, with every scope. It is absent over HTTP without `auth`. */
  readonly auth: Caller | undefined;
  /** Values that are kept for this caller between calls. */
  readonly state: State;
  /** Aborted when the client cancels or is gone, a question expires or the server shuts down. */
  readonly signal: AbortSignal;
  /** Reports progress to a client that asked for it. `done` must grow. */
  progress(done: number, total?: number, message?: string): void;
  /** Sends a log message to a client that wants this level. */
  log(level: LogLevel, data: unknown): void;
  /** Asks the user yes or no. Anything but a yes is `false`. */
  confirm(message: string): Promise<boolean>;
  /** Asks the user to fill in a form of flat fields. It gives `undefined` if they refuse. */
  ask<S extends Schema>(message: string, schema: S, options?: QuestionOptions): Promise<Parsed<S> | undefined>;
  /** Asks the user to open a web page, for secrets that must not pass through the host. True if they agree to. */
  visit(message: string, url: string | URL): Promise<boolean>;
  /** Runs a prompt on the host's model. */
  sample(request: SampleRequest, options?: QuestionOptions): Promise<CreateMessageResult & { text: string }>;
  /** The folders that the user has opened in the host. */
  roots(options?: QuestionOptions): Promise<Root[]>;
  /** Does `work` once for a call, and gives the same value whenever it is asked for that key again. */
  once<Value>(key: string, work: () => Eventually<Value>): Promise<Value>;
}

/** A context whose `params` are typed once `method` is known. They are not checked before middleware, bar `arguments`. */
export type MethodContext<Vars, Name extends MethodName> = Name extends unknown
  ? Context<Vars> & {
      readonly method: Name;
      readonly params: Methods[Name]['params'];
      readonly name: Name extends 'tools/call' | 'prompts/get' | 'resources/read' ? string : unknown;
    }
  : never;

/**
 * Wraps requests. `next()` gives the wire result, or rejects with what the handler threw. Return that result,
 * another one, or nothing to leave it as it is.
 */
export type Middleware<Vars = Record<string, unknown>, Name extends MethodName = MethodName> = (
  ctx: MethodContext<Vars, Name>,
  next: () => Promise<MethodName extends Name ? JsonObject : Methods[Name]['result']>,
) => unknown;
