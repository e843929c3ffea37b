import type { ClientCapabilities, CreateMessageResult, Root } from '@modelcontextprotocol/client';
import type { Caller } from '../../auth/caller.js';
import { messageOf } from '../../base/errors.js';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Ability } from '../../protocol/abilities.js';
import { LOG_LEVELS, type LogLevel } from '../../protocol/peer.js';
import type { RevisionName } from '../../protocol/revisions.js';
import { toJson } from '../../protocol/sendable.js';
import type { Parsed, Schema } from '../../schema/schema.js';
import type { Call } from '../runtime/call.js';
import { ask, can, confirm, type QuestionOptions, roots, type SampleRequest, sample, visit } from './asking.js';
import { Progress } from './progress.js';
import { type State, stateOf } from './state.js';

/** The host, as it describes itself. None of this is verified, so base no permission on it. */
export interface ClientInfo {
  readonly name: string | undefined;
  readonly version: string | undefined;
  readonly protocol: RevisionName;
  readonly capabilities: ClientCapabilities;
  /** Whether the method of that name would reach the host, so that a handler can take another path. */
  can(ability: Ability): boolean;
}

/** What a handler or middleware knows of its request, and what it can do before it answers. */
export interface Context<Vars = Record<string, unknown>> {
  /** The JSON-RPC method, such as `tools/call`. */
  readonly method: string;
  /** The resource's URI, or the tool's or prompt's name on the server that this code was added to, with no later prefix. */
  readonly name: string | undefined;
  /** The request's parameters. Its `arguments` are those that the handler gets: repaired, validated and with defaults. */
  readonly params: JsonObject;
  /** The request's `_meta`. */
  readonly meta: JsonObject;
  /** Values that middleware passes on to the handler. */
  readonly var: Vars;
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
  /** In a tool with `task: { start: 'manual' }`: lets the rest of the call run as a task. */
  startTask(): Promise<void>;
  /** Does `work` once for a call, also in a `replay` tool, whose later rounds get its value as JSON. */
  once<Value>(key: string, work: () => Eventually<Value>): Promise<Value>;
}

/** Methods are getters, so that they cost nothing until used and survive destructuring. */
export class CallContext implements Context {
  readonly #call: Call;
  readonly #name: string | undefined;
  /** The call's first context, which holds what they all share. */
  readonly #first: CallContext;
  #var: Record<string, unknown> | undefined;
  #state: State | undefined;
  #once: Map<string, Promise<unknown>> | undefined;

  constructor(call: Call, name?: string, first?: CallContext) {
    this.#call = call;
    this.#name = name;
    this.#first = first ?? this;
  }

  get method(): string {
    return this.#call.method;
  }

  get name(): string | undefined {
    return this.#name ?? this.#call.name;
  }

  get params(): JsonObject {
    return this.#call.params;
  }

  get meta(): JsonObject {
    return this.#call.round?.meta ?? (this.#call.params._meta as JsonObject | undefined) ?? {};
  }

  get var(): Record<string, unknown> {
    this.#first.#var ??= {};
    return this.#first.#var;
  }

  get client(): ClientInfo {
    const { info, revision, capabilities } = this.#call.peer;
    const [name, version] = [info?.name, info?.version].map((text) => (typeof text === 'string' ? text : undefined));
    return { name, version, protocol: revision.name, capabilities, can: (ability) => can(this.#call, ability) };
  }

  get auth(): Caller | undefined {
    const { auth, connection, core } = this.#call;
    if (auth || !connection.service.local) return auth;
    return {
      subject: 'local',
      get scopes() {
        return core.catalogue.scopes;
      },
    };
  }

  get state(): State {
    this.#first.#state ??= stateOf(this.#call);
    return this.#first.#state;
  }

  get startTask(): Context['startTask'] {
    return () =>
      this.#call.startTask?.() ??
      Promise.reject(new TypeError("ctx.startTask() needs a tool with task: { start: 'manual' }."));
  }

  get once(): Context['once'] {
    return (key, work) => {
      this.#first.#once ??= new Map();
      const done = this.#first.#once.get(key) ?? this.#call.replay?.once(key, work) ?? Promise.resolve().then(work);
      this.#first.#once.set(key, done);
      return done as Promise<never>;
    };
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get progress(): Context['progress'] {
    this.#call.progress ??= new Progress(this.#call);
    return this.#call.progress.report;
  }

  get log(): Context['log'] {
    return (level, data) => log(this.#call, level, data);
  }

  get confirm(): Context['confirm'] {
    return (message) => confirm(this.#call, message);
  }

  get ask(): Context['ask'] {
    return (message, schema, options) => ask(this.#call, message, schema, options) as Promise<never>;
  }

  get visit(): Context['visit'] {
    return (message, url) => visit(this.#call, message, url);
  }

  get sample(): Context['sample'] {
    return (request, options) => sample(this.#call, request, options);
  }

  get roots(): Context['roots'] {
    return (options) => roots(this.#call, options);
  }
}

function log(call: Call, level: LogLevel, data: unknown): void {
  if (!LOG_LEVELS.includes(level))
    throw new TypeError(`ctx.log(level, data) takes one of ${LOG_LEVELS.join(', ')} first.`);
  const wanted = call.logLevel;
  if (wanted === undefined || LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(wanted)) return;
  // Whether a call succeeds must not depend on the level that its client chose.
  let sendable: unknown;
  try {
    sendable = toJson(data ?? null, 'data', call.withhold);
  } catch (error) {
    sendable = messageOf(error);
  }
  call.notify('notifications/message', { level, data: sendable }, true);
}
