import { type Caller, ownerOf } from '../../auth/caller.js';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Rounded } from '../../base/numbers.js';
import type { Owner } from '../../base/shares.js';
import { CODES, invalidParams, ProtocolError, ToolError } from '../../protocol/errors.js';
import { encodeError, encodeMessage, type RequestId } from '../../protocol/jsonrpc.js';
import { type LogLevel, META, type Peer } from '../../protocol/peer.js';
import type { Revision } from '../../protocol/revisions.js';
import { toJson, type Withhold } from '../../protocol/sendable.js';
import type { Core } from '../catalogue/core.js';
import type { EntryCall } from '../catalogue/entries.js';
import type { Call } from '../contract/call.js';
import type { Asker, Channel, InputRequests } from '../contract/channel.js';
import type { Context, HttpRequest } from '../contract/context.js';
import type { Item } from '../contract/items.js';
import { errorResult } from '../results/tool-results.js';
import { Connection } from './connection.js';
import { Lifetime } from './lifetime.js';
import type { Judgement, Procedure } from './procedure.js';
import { disclose, encodeReply, type Reply, withhold } from './replies.js';
import type { Outcome } from './request-log.js';
import type { RunningService } from './service.js';
import { fingerprintOf, type Round } from './waiting.js';

/** The questions of a call whose handler is suspended on them. */
interface Asking {
  readonly isWaiting: boolean;
  /** Between rounds there is no request to answer, so `deliver` is held for the retry. */
  end(deliver: () => void): 'held' | undefined;
  rejectAll(reason: Error): void;
}

/** One run of a handler, from its request to its result. Whatever a plain call does not need is made on first use. */
export abstract class ServedCall extends Lifetime implements EntryCall {
  /** Absent once the request is answered or cancelled, and between rounds. */
  round: Round | undefined;
  /** A number in the arguments that did not arrive whole. */
  rounded: Rounded | undefined;
  judgement: Judgement | undefined;
  returned: unknown;
  handedOn: EntryCall['handedOn'];
  asker: Asker | undefined;
  questions: Asking | undefined;
  progress: { flush(): void } | undefined;
  /** Its writes to `ctx.state`, which its answer waits for. */
  writes: { readonly areOpen: boolean; settle(): Promise<void> } | undefined;
  carriesFailure = false;
  /** A limit turned it away before anything ran. */
  wasRefused = false;
  connection: Connection;
  readonly requestId: RequestId | undefined;
  readonly auth: Caller | undefined;
  readonly address: string | undefined;
  readonly service: RunningService;
  readonly core: Core;
  /** What gives `request`, until that has been asked for. */
  #origin: Channel | undefined;
  #request: HttpRequest | undefined;
  #waiting = false;
  #isDetached = false;

  constructor(
    readonly method: string,
    readonly procedure: Procedure,
    public params: JsonObject,
    readonly peer: Peer,
    /** The message as it came. Handlers can change `params`, but not this. */
    readonly text: string,
    round: Round,
  ) {
    super();
    this.round = round;
    this.connection = round.connection;
    this.requestId = round.id;
    this.auth = round.channel.auth;
    this.address = round.channel.address;
    this.#origin = round.channel;
    this.service = round.connection.service;
    this.core = this.service.core;
  }

  abstract readonly context: Context;
  abstract contextAs(name: string | undefined): Context;
  abstract ask(method: string, params: JsonObject): Promise<JsonObject>;
  abstract guard(method: string, params: JsonObject, work: (call: Call) => Eventually<object>): Promise<JsonObject>;

  /** The tool, prompt or URI that the request is about. */
  get name(): string | undefined {
    const name = this.procedure.subject?.(this);
    return typeof name === 'string' ? name : undefined;
  }

  get revision(): Revision {
    return this.peer.revision;
  }

  get session(): string | undefined {
    return this.connection.sessionId;
  }

  get request(): HttpRequest | undefined {
    this.#request ??= this.#origin?.request?.();
    this.#origin = undefined;
    return this.#request;
  }

  get fingerprint(): string {
    return fingerprintOf(this);
  }

  get hasAsked(): boolean {
    return this.questions !== undefined;
  }

  get isAwaited(): boolean {
    return this.round !== undefined && !this.questions?.isWaiting;
  }

  /** Whether it only follows work that is under way, and starts none. */
  get follows(): boolean {
    return Boolean(this.procedure.follows?.(this));
  }

  get owner(): Owner {
    return this.service.local ? undefined : ownerOf(this.auth, this.address, this.connection.sessionId);
  }

  get logLevel(): LogLevel | undefined {
    if (!this.peer.revision.stateless) return this.connection.logLevel ?? 'debug';
    return this.round?.meta[META.logLevel] as LogLevel | undefined;
  }

  /** Whether its questions end the round, or are sent while it goes on. */
  get asksInRounds(): boolean {
    return this.peer.revision.stateless && !this.#isDetached;
  }

  get withhold(): Withhold | undefined {
    return this.service.local ? undefined : (error) => withhold(error, this);
  }

  hasScope(scope: string): boolean {
    return this.auth ? this.auth.scopes.includes(scope) : this.service.local;
  }

  hasScopes(scopes: readonly string[] | undefined): boolean {
    return !scopes || scopes.every((scope) => this.hasScope(scope));
  }

  sees({ scopes, listed }: Pick<Item, 'scopes' | 'listed'>): boolean {
    return this.hasScopes(scopes) && (typeof listed === 'function' ? listed(this) : listed);
  }

  disclose(error: unknown): ToolError | ProtocolError {
    return disclose(error, this);
  }

  toJson(value: unknown, label: string): unknown {
    return toJson(value, label, this.withhold);
  }

  demandScopes(scopes: readonly string[] | undefined): void {
    if (!scopes || this.hasScopes(scopes)) return;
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
    round.channel.wait?.(() => {
      if (this.round === round) this.cancel('The client went away.');
    });
  }

  /** Answers the current round. The call itself may go on. */
  answer(outcome: Outcome, reply?: Reply, code?: number): void {
    const { round } = this;
    if (!round) return;
    if (reply) this.progress?.flush();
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
    channel.reply(reply?.json, code, reply?.pieces);
  }

  requireInput(inputRequests: InputRequests, requestState: string): void {
    if (this.round)
      this.answer(
        'input_required',
        encodeReply(this.round.id, { resultType: 'input_required', inputRequests, requestState }, this),
      );
  }

  detach(result: object, outcome: string, channel: Channel): (id: string, answer: unknown) => void {
    if (!this.round || !this.isAwaited || this.#isDetached)
      throw new TypeError('A call cannot be detached twice, after it has ended, or while it is asking.');
    const { id, meta } = this.round;
    // Now, so that its first exchange need not be kept.
    this.#request = this.request;
    this.answer(outcome, encodeReply(id, result, this));
    // From now on no client's message reaches it.
    const connection = new Connection(this.service, this.peer);
    connection.sessionId = this.session;
    this.connection = connection;
    this.#isDetached = true;
    this.round = { id: 0, connection, channel, meta: { ...meta, progressToken: 0 }, startedAt: performance.now() };
    this.wait();
    return (question, answer) => connection.settle({ id: question, result: answer });
  }

  finish(result: object): void {
    if (this.questions?.end(() => this.finish(result)) === 'held' || !this.round) return;
    let reply: Reply;
    try {
      reply = encodeReply(this.round.id, result, this);
    } catch (error) {
      this.fail(error);
      return;
    }
    const failed = this.carriesFailure || (this.procedure.failsAsResult && (result as JsonObject).isError);
    this.answer(failed ? 'tool_error' : 'ok', reply);
  }

  fail(error: unknown): void {
    if (this.questions?.end(() => this.fail(error)) === 'held') return;
    if (!this.round) {
      // Nobody is left to tell, so a fault that is more than the cancellation itself is for the operator.
      if (this.aborted && !isAbort(error, this.signal)) this.disclose(error);
      return;
    }
    const { id } = this.round;
    const shown = this.disclose(error);
    const message = shown.message.slice(0, this.core.limits.resultBytes / 8);
    if (shown instanceof ToolError && this.procedure.failsAsResult) {
      this.answer('tool_error', encodeReply(id, errorResult(message), this, Number.POSITIVE_INFINITY));
      return;
    }
    const sent =
      shown instanceof ProtocolError ? new ProtocolError(shown.code, message, shown.data) : invalidParams(message);
    this.answer('error', { json: encodeError(id, sent, undefined, this.withhold) }, sent.code);
  }

  override abort(reason: Error): void {
    if (this.aborted) return;
    this.questions?.rejectAll(reason);
    super.abort(reason);
    this.service.handlers.expectEnd(this);
  }

  protected override endFailed(error: unknown): void {
    this.service.report('A function given to call.onEnd() failed', { error });
  }

  stop(reason: Error): void {
    this.fail(reason);
    this.abort(reason);
  }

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
