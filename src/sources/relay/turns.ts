import { pause } from '../../protocol/eventually.js';
import type { Call } from '../../server/call.js';

/** A call that the other server is working on. */
interface Flight {
  readonly call: Call;
  /** Its method, and the tool, prompt or URI. */
  readonly kind: string;
  readonly startedAt: number;
  readonly landed: Promise<unknown>;
  state: 'flying' | 'answered' | 'abandoned';
  land(answered: boolean): void;
}

/** How long the first call of a tool is given to show whether it asks. */
const TRIAL_MS = 1000;
/** How long a cancelled call is still taken to be a possible asker. */
const ABANDONED_MS = 5000;
const MOST_KINDS = 10_000;

/**
 * Finds the call behind a question from a server before 2026-07-28, which does not say. So that there is only
 * one, different callers take turns at the tools that ask. Where it cannot be told, nobody is asked.
 */
export class Turns {
  readonly #flights = new Set<Flight>();
  readonly #asks = new Map<string, boolean>();
  readonly #undecided = new Set<{ candidates: Flight[]; resolve(call: Call | undefined): void }>();

  /** Waits for the call's turn. */
  async enter(call: Call, kind: string): Promise<Flight> {
    for (let wait = this.#obstacle(call, kind); wait; wait = this.#obstacle(call, kind)) {
      await wait;
      call.signal.throwIfAborted();
    }
    let onLanding: (value?: unknown) => void;
    const flight: Flight = {
      call,
      kind,
      startedAt: Date.now(),
      state: 'flying',
      landed: new Promise((resolve) => {
        onLanding = resolve;
      }),
      land: (answered) => {
        flight.state = answered ? 'answered' : 'abandoned';
        if (answered && !this.#asks.has(kind)) this.#learn(kind, false);
        const leave = (): void => {
          this.#flights.delete(flight);
          onLanding();
        };
        if (answered) leave();
        else setTimeout(leave, ABANDONED_MS).unref();
        this.#decide();
      },
    };
    this.#flights.add(flight);
    return flight;
  }

  /** The call that a question belongs to. An asker cannot finish, so calls that do finish rule themselves out. */
  askerOf(): Promise<Call | undefined> {
    return new Promise((resolve) => {
      this.#undecided.add({ candidates: [...this.#flights], resolve });
      this.#decide();
    });
  }

  #decide(): void {
    const open = this.#undecided.size;
    for (const question of this.#undecided) {
      const left = question.candidates.filter(({ state }) => state !== 'answered');
      const flying = left.filter(({ state }) => state === 'flying');
      const first = flying.find(({ kind }) => this.#asks.get(kind)) ?? flying[0];
      const isClear = first && left.every(({ call }) => isSameCaller(call, first.call));
      // With as many questions as calls, none of those may ever finish.
      if (!isClear && flying.length > open) continue;
      this.#undecided.delete(question);
      for (const { kind } of isClear ? [first] : flying) this.#learn(kind, true);
      question.resolve(isClear ? first.call : undefined);
    }
  }

  #learn(kind: string, asks: boolean): void {
    if (this.#asks.size > MOST_KINDS) this.#asks.clear();
    this.#asks.set(kind, asks);
  }

  #obstacle(call: Call, kind: string): Promise<unknown> | undefined {
    if (this.#asks.get(kind) === false) return undefined;
    for (const flight of this.#flights) {
      const asks = this.#asks.get(flight.kind);
      if (asks === false || isSameCaller(flight.call, call)) continue;
      if (asks && this.#asks.get(kind)) return flight.landed;
      const trial = flight.startedAt + TRIAL_MS - Date.now();
      if (trial > 0 && !asks) return Promise.race([flight.landed, pause(Math.min(trial, 50))]);
    }
    return undefined;
  }
}

function isSameCaller(one: Call, other: Call): boolean {
  return one.auth ? one.auth.subject === other.auth?.subject : one.connection === other.connection;
}
