import { ProtocolError as RemoteError } from '@modelcontextprotocol/client';
import { quietTimer } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { EntryCall } from '../../server/catalogue/entries.js';
import { type CallerName, callerOf, isAskable } from './callers.js';
import { statusOf } from './send.js';

/** How long a cancelled call that waits in a question has to reply, once that is refused. Then the server is told. */
const REPLY_MS = 2000;

const NO_CALL = 'No running call can take this question, so nobody was asked.';
const IN_DOUBT =
  'This question may be for another caller or a cancelled call, so it was refused. Call again when those have ended.';
const RENEWING =
  'This question may be for a call that was cancelled earlier, so it was refused. The connection will be made anew. Call again.';

/** A request that the server may be working on. */
interface Flight {
  readonly call: EntryCall;
  readonly caller: CallerName;
  /** A `lost` one will get no reply, so its work may go on for any length of time. */
  state: 'sent' | 'answered' | 'lost';
  /** The open questions that were put on its call, and how many have been. */
  readonly carrying: Set<Question>;
  carried: number;
}

interface Question {
  /** Every request that it may have come from. */
  readonly suspects: Flight[];
  /** Aborted when the server takes the question back. */
  readonly signal: AbortSignal;
}

const isRunning = ({ state, call }: Flight): boolean => state === 'sent' && !call.aborted;
const isWanted = ({ signal, suspects }: Question): boolean => !signal.aborted && suspects.some(isRunning);
const canBePut = ({ signal, suspects }: Question): boolean =>
  !signal.aborted && suspects.some((flight) => isRunning(flight) && isAskable(flight.call));

/** Whether all that it can be from are calls of one caller. A reply clears nobody: a call need not wait for its answer. */
function isCertain({ suspects }: Question): boolean {
  const caller = suspects[0]?.caller;
  return suspects.length === 1 || suspects.every((one) => caller && one.caller === caller);
}

/**
 * The requests under way on one connection to a server before 2026-07-28, whose questions do not name their call.
 * A question is passed on only when it is certain whose it is.
 */
export class Flights {
  readonly #flights = new Set<Flight>();
  /** One stands for all: it makes every later question of another caller doubtful. */
  #lost: Flight | undefined;
  #isStuck = false;
  readonly #waiters = new Set<() => void>();

  /** Only a new connection will let questions through again, and no call is running on this one. */
  get isSpent(): boolean {
    return this.#isStuck && !this.running;
  }

  /** The oldest call that waits for its reply. */
  get running(): EntryCall | undefined {
    return [...this.#flights].find(isRunning)?.call;
  }

  /** Runs `send`, whose signal tells the server of a cancellation. */
  fly(call: EntryCall, send: (signal: AbortSignal) => Promise<JsonObject>): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      const { signal } = call.context;
      signal.throwIfAborted();
      const flight: Flight = { call, caller: callerOf(call), state: 'sent', carrying: new Set(), carried: 0 };
      this.#flights.add(flight);
      const telling = new AbortController();
      let delay: ReturnType<typeof setTimeout> | undefined;
      const cancel = (): void => {
        const tell = (): void => telling.abort(signal.reason);
        // A server that is told sends no reply, which for a nameless caller is the only proof that the work has ended.
        if (flight.caller === undefined && flight.carrying.size > 0) delay = quietTimer(tell, REPLY_MS);
        else tell();
        this.#review();
        reject(signal.reason);
      };
      const land = async (state: Flight['state']): Promise<void> => {
        signal.removeEventListener('abort', cancel);
        clearTimeout(delay);
        flight.state = state;
        this.#flights.delete(flight);
        if (state === 'lost')
          this.#lost = this.#lost && this.#lost.caller !== flight.caller ? { ...flight, caller: undefined } : flight;
        this.#review();
        // The end of this call would close a dialog that another call of its caller is waiting for.
        if (flight.carrying.size > 0) await this.#until(() => ![...flight.carrying].some(isWanted));
      };
      signal.addEventListener('abort', cancel);
      send(telling.signal).then(
        (result) => land('answered').then(() => resolve(result)),
        (error: unknown) => land(isReply(error) ? 'answered' : 'lost').then(() => reject(error)),
      );
    });
  }

  /** Gets the answer to a question of the server. `asker` is known if it came on that call's own HTTP stream. */
  async ask(
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    asker: EntryCall | undefined,
  ): Promise<JsonObject> {
    const all = this.#lost ? [...this.#flights, this.#lost] : [...this.#flights];
    const question: Question = { suspects: asker ? all.filter(({ call }) => call === asker) : all, signal };
    signal.addEventListener('abort', () => this.#review());
    for (;;) {
      const carrier = carrierOf(this.#checked(question));
      carrier.carrying.add(question);
      carrier.carried++;
      try {
        return await carrier.call.ask(method, params);
      } catch (error) {
        if (!carrier.call.aborted) throw error;
      } finally {
        carrier.carrying.delete(question);
        this.#review();
      }
    }
  }

  /** Throws the refusal, unless the question can be passed on now. */
  #checked(question: Question): Question {
    if (isWanted(question) && isCertain(question)) return question;
    if (!canBePut(question)) throw new Error(NO_CALL);
    if (!question.suspects.some(({ state }) => state === 'lost')) throw new Error(IN_DOUBT);
    this.#isStuck = true;
    throw new Error(RENEWING);
  }

  #until(test: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => {
        if (!test()) return;
        this.#waiters.delete(waiter);
        resolve();
      };
      this.#waiters.add(waiter);
      waiter();
    });
  }

  #review(): void {
    for (const waiter of this.#waiters) waiter();
  }
}

/** An HTTP status under 500 turns a request away before any work on it. */
function isReply(error: unknown): boolean {
  return error instanceof RemoteError || (statusOf(error) ?? 500) < 500;
}

/** Any call of the caller will do, as the answer goes to the question. This gives each its own if they ask in order. */
function carrierOf({ suspects }: Question): Flight {
  const rank = (one: Flight, other: Flight): number =>
    Number(isAskable(other.call)) - Number(isAskable(one.call)) ||
    one.carrying.size - other.carrying.size ||
    one.carried - other.carried;
  return suspects.filter(isRunning).sort(rank)[0] as Flight;
}
