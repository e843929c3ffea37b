import { quietTimer } from './eventually.js';

/** Work that waits for something which is behind it in the queue must not stop that queue for good. */
const PATIENCE_MS = 1000;

interface Queue {
  /** Each starts the next piece of work. */
  readonly waiting: (() => void)[];
  /** Counts the turns, so that work which has lost its own cannot end another's. */
  turn: number;
  timer?: ReturnType<typeof setTimeout>;
}

/** Runs work for each key in the order that it came. One that keeps the next waiting for a second lets it begin. */
export class Turns {
  readonly #queues = new Map<string, Queue>();

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const busy = this.#queues.get(key);
    const queue = busy ?? { waiting: [], turn: 0 };
    if (!busy) this.#queues.set(key, queue);
    else
      await new Promise<void>((resolve) => {
        if (queue.waiting.push(resolve) === 1) this.#hurry(key, queue);
      });
    const { turn } = queue;
    try {
      return await work();
    } finally {
      if (queue.turn === turn) this.#next(key, queue);
    }
  }

  #hurry(key: string, queue: Queue): void {
    queue.timer = quietTimer(() => this.#next(key, queue), PATIENCE_MS);
  }

  #next(key: string, queue: Queue): void {
    clearTimeout(queue.timer);
    queue.turn++;
    const start = queue.waiting.shift();
    if (!start) this.#queues.delete(key);
    else start();
    if (queue.waiting.length > 0) this.#hurry(key, queue);
  }
}
