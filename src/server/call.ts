import { CODES, invalidParams, ProtocolError, ToolError } from '../protocol/errors.js';
import type { JsonObject } from '../protocol/json.js';
import { encodeError, encodeMessage, encodeResult, type RequestId } from '../protocol/jsonrpc.js';
import type { Peer } from '../protocol/peer.js';
import type { Connection } from './connection.js';
import { CallContext, type Context } from './context.js';
import type { Core } from './core.js';
import type { Questions } from './questions.js';
import { checkSize, disclose, encodeOutcome } from './replies.js';
import { errorResult } from './results.js';
import type { Route } from './routes.js';

/** The way back to the sender of one message. A transport supplies it. */
export interface Channel {
  /** Whether messages can go ahead of the reply. */
  readonly streams: boolean;
  /** Sends a message ahead of the reply. One that is `expendable` may be dropped for a client that is not reading. */
  send(json: string, expendable?: boolean): void;
  /** Ends the exchange, with `code` if the reply is an error. A notification or a cancelled request has no reply. */
  reply(json?: string, code?: number): void;
  /** Says that the reply will come later, and how to cancel the work. */
  wait(cancel: () => void): void;
}

export const NO_CHANNEL: Channel = { streams: false, send() {}, reply() {}, wait() {} };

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
  aborted = false;
  readonly connection: Connection;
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

  /** A request by the same caller, which the server puts to its own middleware. */
  derive(method: string, route: Route): Call {
    return new Call(method, route, {}, this.peer, '', {
      id: 0,
      connection: this.connection,
      channel: NO_CHANNEL,
      meta: {},
    });
  }

  demandScopes(scopes: readonly string[]): void {
    if (this.connection.service.local) return;
    throw new ProtocolError(
      CODES.invalidRequest,
      `This needs the scopes ${scopes.join(', ')}, and the server has no auth.`,
    );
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
