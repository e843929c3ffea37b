import { CODES, ProtocolError } from '../protocol/errors.js';
import { quietTimer } from '../protocol/eventually.js';
import { LIMITS } from '../protocol/limits.js';
import { MemoryStorage } from '../store/memory.js';
import { SETTLING_MS, type SharedStorage, type Storage, type Store, storeDown } from '../store/store.js';
import type { Call } from './call.js';
import type { Core } from './core.js';
import { type Report, reportAsText } from './report.js';
import { Tasks } from './tasks/tasks.js';
import { Waiting } from './waiting.js';

/** A server being served on one transport: the work that is under way there. */
export class Service {
  readonly waiting: Waiting;
  readonly tasks: Tasks;
  readonly storage: Storage;
  /** The same storage, if other instances have it too. */
  readonly shared: SharedStorage | undefined;
  /** The first seals the state of `replay` tools, and each can open it. */
  readonly secrets: string[];
  readonly report: Report;
  /** Each ends one open `subscriptions/listen`. */
  readonly listening = new Set<() => void>();
  readonly #running = new Set<Call>();
  #onIdle: (() => void) | undefined;
  #instance: string | undefined;
  #isDown = false;

  constructor(
    readonly core: Core,
    /** The caller is the user who started the process, so may see any error and use any scope. */
    readonly local: boolean,
    { store, secret, report = reportAsText }: { store?: Store; secret?: string | string[]; report?: Report } = {},
  ) {
    this.waiting = new Waiting(core.limits.waitingCalls);
    this.report = report;
    this.secrets = [secret ?? []].flat();
    this.shared = store?.open(core.info.name, this.instance, report);
    this.storage = this.shared ?? new MemoryStorage(core.limits.storeBytes);
    this.tasks = new Tasks(this);
    this.shared?.on('up', () => {
      this.#isDown = false;
    });
    this.shared?.on('down', () => {
      this.#isDown = true;
      // An answer that came to another instance meanwhile may be lost, and its call would wait in vain.
      quietTimer(() => this.#isDown && this.waiting.abortAll(storeDown()), SETTLING_MS / 2);
    });
  }

  /** Made on first use, as Workers allow nothing random while a module loads. */
  get instance(): string {
    this.#instance ??= crypto.randomUUID().slice(-12);
    return this.#instance;
  }

  /** Whether other instances, if there are any, can reach this one. */
  get isConnected(): boolean {
    return !this.#isDown;
  }

  /** An id that nobody can guess, and that tells other instances where its owner is. */
  mintId(): string {
    return `${this.instance}_${crypto.randomUUID()}`;
  }

  started(call: Call): void {
    this.#running.add(call);
  }

  ended(call: Call): void {
    this.#running.delete(call);
    if (this.#running.size === 0) this.#onIdle?.();
  }

  /** Lets running calls finish for a while. What is left after that is answered with an error, and aborted. */
  async drain(graceMs: number = LIMITS.shutdownMs): Promise<void> {
    const reason = new ProtocolError(CODES.internal, 'The server shut down before the call finished.');
    for (const finish of this.listening) finish();
    // No answer can arrive any more.
    this.waiting.abortAll(reason);
    if (this.#running.size > 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, graceMs);
        this.#onIdle = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    for (const call of this.#running) {
      call.fail(reason);
      call.abort(reason);
    }
    this.waiting.abortAll(reason);
    await this.tasks.close();
  }
}
