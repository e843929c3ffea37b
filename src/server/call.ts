import { CODES, invalidParams, ProtocolError, ToolError } from '../protocol/errors.js';
import type { JsonObject } from '../protocol/json.js';
import { encodeError, encodeMessage, encodeResult, type RequestId } from '../protocol/jsonrpc.js';
import { type LogLevel, META, type Peer } from '../protocol/peer.js';
import type { Caller } from './caller.js';
import type { Connection } from './connection.js';
import { CallContext, type Context } from './context.js';
import type { Core } from './core.js';
import type { Questions } from './questions.js';
import type { Replay } from './replay.js';
import { checkSize, disclose, encodeOutcome } from './replies.js';
import { errorResult } from './results.js';
import type { Route } from './routes.js';

/** The way back to the sender of one message. A transport supplies it. */
export interface Channel {
  /** Whether messages can go ahead of the reply. */
  readonly streams: boolean;
  /** Who sent the message, where the transport has verified that. */
  readonly auth?: Caller;
  /** Says that the error to come is for want of these scopes. */
  challenge?(scopes: readonly string[]): void;
  /** Sends a message ahead of the reply. One that is `expendable` may be dropped for a client that is not reading. */
  send(json: string, expendable?: boolean): void;
  /** Ends the exchange, with `code` if the reply is an error. A notification or a cancelled request has no reply. */
  reply(json?: string, code?: number): void;
  /** Says that the reply will come later, and how to cancel the work. */
  wait(cancel: () => void): void;
}

/** The request that a call will answer. A call that asks a 2026-07-28 client has a new one for each round. */
export interface Round {
  readonly id: RequestId;
  readonly connection: Connection;
  readonly channel: Channel;
  readonly meta: JsonObject;
}

/** One run of a handler, from its request to its result. Whatever a plain call does not need is made on first use. */
export class Call {
  /** Absent once the request is answered or cancelled, and between rounds. */
  round: Round | undefined;
  questions: Questions | undefined;
  /** Set for a tool that reruns each round. It takes the place of `questions`. */
  replay: Replay | undefined;
  /** Set for a tool that may become a task. */
  startTask: (() => Promise<void>) | undefined;
  /** Is told when the handler has ended. */
  onEnd: (() => void) | undefined;
  /** It has become a task, so its round is the task's and no request's. */
  isTask = false;
  aborted = false;
  connection: Connection;
  readonly auth: Caller | undefined;
  readonly core: Core;
  #name: string | undefined;
  #context: Context | undefined;
  #controller: AbortController | undefined;
  #waiting = false;

  constructor(
    readonly method: string,
    readonly route: Route,
    readonly params: JsonObject,
    readonly peer: Peer,
    /** The message as it came. Handlers can change `params`, but not this. */
    readonly text: string,
    round: Round,
  ) {
    this.round = round;
    this.connection = round.connection;
    this.auth = round.channel.auth;
    this.core = round.connection.service.core;
  }

  /** The tool, prompt or URI that the request is about. */
  get name(): string | undefined {
    const name = this.#name ?? this.route.subject?.(this);
    return typeof name === 'string' ? name : undefined;
  }

  set name(name: string | undefined) {
    this.#name = name;
  }

  get context(): Context {
    this.#context ??= new CallContext(this);
    return this.#context;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  /** The least severe log messages that the client wants, if it wants any. */
  get logLevel(): LogLevel | undefined {
    if (!this.peer.revision.stateless) return this.connection.logLevel ?? 'debug';
    return this.round?.meta[META.logLevel] as LogLevel | undefined;
  }

  /** Whether its questions end the round, or are sent while it goes on. */
  get asksInRounds(): boolean {
    return this.peer.revision.stateless && !this.isTask;
  }

  hasScope(scope: string): boolean {
    return this.auth ? this.auth.scopes.includes(scope) : this.connection.service.local;
  }

  demandScopes(scopes: readonly string[] | undefined): void {
    if (!scopes || scopes.every((scope) => this.hasScope(scope))) return;
    this.round?.channel.challenge?.(scopes);
    const why = this.auth ? 'which the caller has not been given' : 'and the server has no auth';
    throw new ProtocolError(CODES.invalidRequest, `This needs the scopes ${scopes.join(', ')}, ${why}.`, {
      requiredScopes: scopes,
    });
  }

  notify(method: string, params: object, expendable?: boolean): void {
    this.round?.channel.send(encodeMessage(method, params), expendable);
  }

  /** Marks the current round as one that is answered later, and so can be cancelled. */
  wait(): void {
    const { round } = this;
    if (!round) return;
    this.#waiting = true;
    round.connection.track(round.id, this);
    round.channel.wait(() => {
      if (this.round === round) this.cancel('The client went away.');
    });
  }

  /** Answers the current round. The call itself may go on. */
  answer(json?: string, code?: number): void {
    const { round } = this;
    if (!round) return;
    this.round = undefined;
    if (this.#waiting) round.connection.untrack(round.id, this);
    this.#waiting = false;
    round.channel.reply(json, code);
  }

  finish(outcome: object): void {
    this.onEnd?.();
    if (this.questions?.end(() => this.finish(outcome)) === 'held' || !this.round) return;
    let json: string;
    try {
      json = checkSize(encodeResult(this.round.id, encodeOutcome(outcome, this)), this.core.limits.resultBytes);
    } catch (error) {
      this.fail(error);
      return;
    }
    this.answer(json);
  }

  fail(error: unknown): void {
    this.onEnd?.();
    if (this.questions?.end(() => this.fail(error)) === 'held' || !this.round) return;
    const { id } = this.round;
    const shown = disclose(error, this);
    const message = shown.message.slice(0, this.core.limits.resultBytes / 8);
    if (shown instanceof ToolError && this.route.failsAsResult) {
      this.answer(encodeResult(id, encodeOutcome(errorResult(message), this)));
      return;
    }
    const sent =
      shown instanceof ToolError ? invalidParams(message) : new ProtocolError(shown.code, message, shown.data);
    this.answer(encodeError(id, sent), sent.code);
  }

  /** Tells the handler to stop. The current round, if any, is still answered when it does. */
  abort(reason: Error): void {
    if (this.aborted) return;
    this.aborted = true;
    this.questions?.rejectAll(reason);
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  /** Stops the handler, and sends no reply. */
  cancel(why: string): void {
    const reason = new DOMException(why, 'AbortError');
    // While the channel is still open, so that the host closes the dialogs that it is showing.
    this.questions?.rejectAll(reason);
    this.answer();
    this.abort(reason);
  }
}
