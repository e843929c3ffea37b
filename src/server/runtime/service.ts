import { quietTimer } from '../../base/eventually.js';
import { Shares } from '../../base/shares.js';
import { Turns } from '../../base/turns.js';
import { Tasks } from '../../extensions/tasks/tasks.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { MemoryStorage } from '../../store/memory.js';
import { SETTLING_MS, type SharedStorage, type Storage, type Store, storeDown } from '../../store/store.js';
import type { Core } from '../catalogue/core.js';
import { Handlers } from './handlers.js';
import { type Answered, logRequestAsJson, type Report, reportAsJson, reportAsText } from './report.js';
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
  readonly handlers: Handlers;
  /** The memory of what sessions have subscribed to. */
  readonly subscriptions = new Shares(LIMITS.subscriptionBytes, 'subscriptions');
  /** Orders the `ctx.state.update` calls for each key. */
  readonly updates = new Turns();
  readonly logRequest: ((request: Answered) => void) | undefined;
  #instance: string | undefined;
  #isDown = false;

  constructor(
    readonly core: Core,
    /** The caller is the user who started the process, so may see any error and use any scope. */
    readonly local: boolean,
    { store, secret, jsonLogs }: { store?: Store; secret?: string | string[]; jsonLogs?: boolean } = {},
  ) {
    const report = jsonLogs ? reportAsJson : reportAsText;
    this.report = report;
    this.logRequest = jsonLogs ? logRequestAsJson : undefined;
    this.waiting = new Waiting(core.limits.waitingCalls);
    this.handlers = new Handlers(core.limits.heldBytes, report);
    this.secrets = [secret ?? []].flat();
    this.shared = store?.open(core.info.name, this.instance, report, core.limits.storeBytes);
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

  /** Lets running handlers finish for a while. What is left after that is answered with an error, and aborted. */
  async drain(graceMs: number = LIMITS.shutdownMs): Promise<void> {
    const reason = new ProtocolError(CODES.internal, 'The server shut down before the call finished.');
    for (const finish of this.listening) finish();
    // No answer can arrive any more.
    this.waiting.close(reason);
    await this.handlers.idle(graceMs);
    for (const call of this.handlers) {
      call.fail(reason);
      call.abort(reason);
    }
    // For their `finally` blocks.
    await this.handlers.idle(Math.min(graceMs, LIMITS.cleanUpMs));
    await this.tasks.close();
  }
}
