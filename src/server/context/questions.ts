import { messageOf } from '../../base/errors.js';
import { quietTimer } from '../../base/eventually.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { ToolError } from '../../protocol/errors.js';
import { encodeMessage, type Response } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { storeDown } from '../../store/store.js';
import type { Question } from '../contract/channel.js';
import type { ServedCall } from '../runtime/call.js';
import type { Round, Waiter } from '../runtime/waiting.js';

interface Open extends Question {
  attempts: number;
  fault?: string;
  /** Takes back the request that put it to a 2025 client. */
  withdraw?: () => void;
}

/**
 * The unanswered questions of one call, whose handler stays suspended on them. A 2025 client gets each as a
 * request. A 2026-07-28 client gets them together as the result of its round, and answers in its retry.
 */
export class Questions implements Waiter {
  readonly #open = new Map<string, Open>();
  /** Answers that came with the first request, each usable once. */
  readonly #upFront: JsonObject;
  /** The keys that the last round put. Only they can be answered. */
  #put: string[] = [];
  #count = 0;
  #reading = 0;
  #state: string | undefined;
  #expiry: ReturnType<typeof setTimeout> | undefined;
  #ended = false;
  /** Delivers the outcome of a handler that ended between two rounds. */
  #held: (() => void) | undefined;

  constructor(readonly call: ServedCall) {
    const { inputResponses } = call.params;
    this.#upFront = call.asksInRounds && isObject(inputResponses) ? { ...inputResponses } : {};
  }

  get isWaiting(): boolean {
    return this.#open.size > 0;
  }

  add(given: Question): void {
    const { call } = this;
    const question: Open = { ...given, attempts: 0 };
    if (call.aborted) throw call.signal.reason;
    if (this.#ended || !(call.round || this.#state)) throw new Error('The call has ended, so it can ask nothing more.');
    const key = question.key ?? `question-${++this.#count}`;
    if (this.#open.has(key)) throw new TypeError(`Two questions are open under the key "${key}".`);
    // The answer may come to another instance.
    if (!call.service.isConnected) throw storeDown();
    call.service.waiting.admit(this, call.owner);
    this.#open.set(key, question);
    const early = question.key === undefined ? undefined : own(this.#upFront, key);
    delete this.#upFront[key];
    if (early === undefined) this.#pose(key, question);
    else void this.#take(key, question, early);
  }

  /** Continues with a client's retry. */
  resume(round: Round, answers: JsonObject): void {
    this.#state = undefined;
    clearTimeout(this.#expiry);
    this.call.round = round;
    if (this.#held) {
      this.#held();
      return;
    }
    this.call.wait();
    for (const key of this.#put) {
      const question = this.#open.get(key);
      if (question) void this.#take(key, question, own(answers, key));
    }
    this.#endRoundSoon();
  }

  /** Called when the handler ends. Between rounds there is no request to answer, so `deliver` waits for the retry. */
  end(deliver: () => void): 'held' | undefined {
    this.#ended = true;
    if (this.#state !== undefined) {
      this.#held = deliver;
      return 'held';
    }
    this.rejectAll(new Error('The call ended before its question was answered.'));
    return undefined;
  }

  rejectAll(reason: Error): void {
    for (const [key, question] of this.#open) {
      question.withdraw?.();
      this.#close(key);
      question.reject(reason);
    }
    this.#release();
  }

  #pose(key: string, question: Open): void {
    const { call } = this;
    if (call.asksInRounds) {
      this.#endRoundSoon();
      return;
    }
    const { id, forget } = call.connection.expect((response) => this.#onResponse(key, question, response));
    question.withdraw = () => {
      forget();
      call.notify('notifications/cancelled', { requestId: id });
    };
    this.#startClock();
    call.round?.channel.send(encodeMessage(question.method, question.params(question.fault), id));
  }

  #onResponse(key: string, question: Open, { result, error }: Response): void {
    question.withdraw = undefined;
    if (!error) void this.#take(key, question, result);
    else if (this.#close(key))
      question.reject(new ToolError(`The host did not answer ${question.method}: ${messageOf(error)}`));
  }

  async #take(key: string, question: Open, answer: unknown): Promise<void> {
    this.#reading++;
    try {
      const reading = isObject(answer) ? await question.read(answer) : {};
      if (this.#open.get(key) !== question) return;
      if ('value' in reading) {
        this.#close(key);
        question.resolve(reading.value);
        return;
      }
      question.fault = reading.fault;
      if (++question.attempts >= LIMITS.questionAttempts) {
        throw new ToolError(`No valid answer came in ${LIMITS.questionAttempts} tries. ${reading.fault ?? ''}`.trim());
      }
      this.#pose(key, question);
    } catch (error) {
      this.#close(key);
      question.reject(error);
    } finally {
      this.#reading--;
      this.#endRoundSoon();
    }
  }

  /** Waits for the next turn of the event loop, so that questions that are awaited together leave together. */
  #endRoundSoon(): void {
    if (this.#open.size > 0 && this.call.asksInRounds) setTimeout(() => this.#endRound());
  }

  #endRound(): void {
    const { call } = this;
    if (!call.round || this.#open.size === 0 || this.#reading > 0) return;
    this.#put = [...this.#open.keys()];
    const requests = [...this.#open].map(([key, { method, params, fault }]) => [
      key,
      { method, params: params(fault) },
    ]);
    this.#state = call.service.mintId();
    call.service.waiting.suspend(this, this.#state);
    this.#startClock();
    try {
      call.requireInput(Object.fromEntries(requests), this.#state);
    } catch (error) {
      this.rejectAll(error as Error);
    }
  }

  #startClock(): void {
    const { questionMs } = this.call.core.limits;
    clearTimeout(this.#expiry);
    this.#expiry = quietTimer(
      () => this.call.abort(new ToolError(`No answer came within ${questionMs / 1000} s.`)),
      questionMs,
    );
  }

  #close(key: string): boolean {
    const closed = this.#open.delete(key);
    if (this.#open.size === 0 && this.#state === undefined) this.#release();
    return closed;
  }

  #release(): void {
    clearTimeout(this.#expiry);
    this.call.service.waiting.release(this, this.#state);
    this.#state = undefined;
  }
}
