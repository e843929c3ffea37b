import { type Caller, ownerOf } from '../../auth/caller.js';
import type { JsonObject } from '../../base/json.js';
import type { Rounded } from '../../base/numbers.js';
import type { Owner } from '../../base/shares.js';
import type { Replay } from '../../extensions/reruns/rerun.js';
import { CODES, invalidParams, ProtocolError, ToolError } from '../../protocol/errors.js';
import { encodeError, encodeMessage, encodeResult, type RequestId } from '../../protocol/jsonrpc.js';
import { type LogLevel, META, type Peer } from '../../protocol/peer.js';
import type { Withhold } from '../../protocol/sendable.js';
import type { Core } from '../catalogue/core.js';
import { CallContext, type Context } from '../context/context.js';
import type { Progress } from '../context/progress.js';
import type { Questions } from '../context/questions.js';
import type { Writes } from '../context/writes.js';
import type { Route } from '../methods/methods.js';
import { errorResult } from '../results/tool-results.js';
import type { Judgement } from './arguments.js';
import type { Connection } from './connection.js';
import { checkSize, disclose, encodeOutcome, withhold } from './replies.js';
import type { Outcome } from './report.js';

/** The way back to the sender of one message. A transport supplies it. */
export interface Channel {
  /** Whether messages can go ahead of the reply. */
  readonly streams: boolean;
  /** Who sent the message, where the transport has verified that. */
  readonly auth?: Caller;
  /** Where it came from, if over a network. */
  readonly address?: string;
  /** Says that the error to come is for want of these scopes. */
  challenge?(scopes: readonly string[]): void;
  /** Says that the error to come is for sending too much, and when to try again. */
  throttle?(seconds: number): void;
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
  /** Set where requests are logged. */
  readonly startedAt?: number;
}

/** One run of a handler, from its request to its result. Whatever a plain call does not need is made on first use. */
export class Call {
  /** Absent once the request is answered or cancelled, and between rounds. */
  round: Round | undefined;
  /** A number in the arguments that did not arrive whole. */
  rounded: Rounded | undefined;
  judgement: Judgement | undefined;
  questions: Questions | undefined;
  progress: Progress | undefined;
  writes: Writes | undefined;
  /** Set for a tool that reruns each round. It takes the place of `questions`. */
  replay: Replay | undefined;
  /** Set for a tool that may become a task. */
  startTask: (() => Promise<void>) | undefined;
  /** Is told when the handler has ended. */
  onEnd: (() => void) | undefined;
  /** It has become a task, so its round is the task's and no request's. */
  isTask = false;
  /** Its result is a success that carries a failure, as a page's reply can. */
  carriesFailure = false;
  /** A limit turned it away before anything ran. */
  wasRefused = false;
  aborted = false;
  connection: Connection;
  readonly auth: Caller | undefined;
  readonly address: string | undefined;
  readonly core: Core;
  #context: CallContext | undefined;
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
    this.address = round.channel.address;
    this.core = round.connection.service.core;
  }

  /** The tool, prompt or URI that the request is about. */
  get name(): string | undefined {
    const name = this.route.subject?.(this);
    return typeof name === 'string' ? name : undefined;
  }

  /** Whose shares it takes from. */
  get owner(): Owner {
    return this.connection.service.local ? undefined : ownerOf(this.auth, this.address, this.connection.sessionId);
  }

  get context(): Context {
    this.#context ??= new CallContext(this);
    return this.#context;
  }

  /** The context for the code of a server that knows the tool or prompt by this name. */
  contextAs(name: string | undefined): Context {
    const { context } = this;
    return name === undefined || name === this.params.name ? context : new CallContext(this, name, this.#context);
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

  /** What keeps the errors in data from a caller who would not be shown them if they were thrown. */
  get withhold(): Withhold | undefined {
    return this.connection.service.local ? undefined : (error) => withhold(error, this);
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
  answer(outcome: Outcome, json?: string, code?: number): void {
    const { round } = this;
    if (!round) return;
    if (json !== undefined) this.progress?.flush();
    this.round = undefined;
    const { connection, channel, startedAt } = round;
    if (this.#waiting) connection.untrack(round.id, this);
    this.#waiting = false;
    connection.service.logRequest?.({
      method: this.method,
      params: this.params,
      auth: this.auth,
      outcome: this.wasRefused ? 'refused' : outcome,
      code,
      startedAt,
    });
    channel.reply(json, code);
  }

  finish(result: object): void {
    this.onEnd?.();
    if (this.questions?.end(() => this.finish(result)) === 'held' || !this.round) return;
    let json: string;
    try {
      json = checkSize(encodeResult(this.round.id, encodeOutcome(result, this)), this.core.limits.resultBytes);
    } catch (error) {
      this.fail(error);
      return;
    }
    const failed = this.carriesFailure || (this.route.failsAsResult && (result as JsonObject).isError);
    this.answer(failed ? 'tool_error' : 'ok', json);
  }

  fail(error: unknown): void {
    this.onEnd?.();
    if (this.questions?.end(() => this.fail(error)) === 'held') return;
    if (!this.round) {
      // Nobody is left to tell, so a fault that is more than the cancellation itself is for the operator.
      if (this.aborted && !isAbort(error, this.signal)) disclose(error, this);
      return;
    }
    const { id } = this.round;
    const shown = disclose(error, this);
    const message = shown.message.slice(0, this.core.limits.resultBytes / 8);
    if (shown instanceof ToolError && this.route.failsAsResult) {
      this.answer('tool_error', encodeResult(id, encodeOutcome(errorResult(message), this)));
      return;
    }
    const sent =
      shown instanceof ToolError ? invalidParams(message) : new ProtocolError(shown.code, message, shown.data);
    this.answer('error', encodeError(id, sent, undefined, this.withhold), sent.code);
  }

  /** Tells the handler to stop. The current round, if any, is still answered when it does. */
  abort(reason: Error): void {
    if (this.aborted) return;
    this.aborted = true;
    this.questions?.rejectAll(reason);
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
    this.connection.service.handlers.expectEnd(this);
  }

  /** Stops the handler, and sends no reply. */
  cancel(why: string): void {
    const reason = new DOMException(why, 'AbortError');
    // While the channel is still open, so that the host closes the dialogs that it is showing.
    this.questions?.rejectAll(reason);
    this.answer('cancelled');
    this.abort(reason);
  }
}

function isAbort(error: unknown, signal: AbortSignal): boolean {
  const { name, message } = (error ?? {}) as Partial<Error>;
  return error === signal.reason || name === 'AbortError' || Boolean(message?.includes?.(signal.reason.message));
}
