import type { Implementation } from '@modelcontextprotocol/client';
import { quietTimer } from '../../base/eventually.js';
import { type Report, reportAsJson, reportAsText } from '../../base/report.js';
import { Shares } from '../../base/shares.js';
import { Turns } from '../../base/turns.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { LIMITS, type Limits } from '../../protocol/limits.js';
import { MemoryStorage } from '../../store/memory.js';
import { isShared, SETTLING_MS, type SharedStorage, type Storage, type Store, storeDown } from '../../store/store.js';
import type { Core } from '../catalogue/core.js';
import type { Service } from '../contract/call.js';
import type { Item, ItemKind } from '../contract/items.js';
import { Handlers } from './handlers.js';
import { type Answered, logRequestAsJson } from './request-log.js';
import { StartedExtensions } from './started-extensions.js';
import { Waiting } from './waiting.js';

/** What every transport can be given. */
export interface ServiceOptions {
  /** Keeps state beyond this process, and lets several instances serve as one. Default: this instance's memory. */
  store?: Store;
  /** Seals what clients carry for the server: 32 or more random characters. Of several, the first seals and each opens. */
  secret?: string | string[];
  /** Writes each request and each error to stderr as a line of JSON. */
  jsonLogs?: boolean;
}

export const SERVICE_OPTIONS = ['store', 'secret', 'jsonLogs'];

const SHORTEST_SECRET = 32;

export function checkServiceOptions({ store, secret }: ServiceOptions, where: string): void {
  if (store !== undefined && typeof store?.open !== 'function')
    throw new TypeError(`${where}: store takes a Store, such as redisStore(url) from 'tsugite/redis'.`);
  if ([secret ?? []].flat().some((one) => typeof one !== 'string' || one.length < SHORTEST_SECRET))
    throw new TypeError(
      `${where}: secret needs ${SHORTEST_SECRET} or more random characters. Make one with: openssl rand -hex 32`,
    );
}

/** A server being served on one transport: the work that is under way there. */
export class RunningService implements Service {
  readonly waiting: Waiting;
  readonly storage: Storage;
  readonly hasStore: boolean;
  readonly shared: SharedStorage | undefined;
  readonly secrets: readonly string[];
  readonly report: Report;
  /** Each ends one open `subscriptions/listen`. */
  readonly listening = new Set<() => void>();
  readonly handlers: Handlers;
  /** The memory of what sessions have subscribed to. */
  readonly subscriptions = new Shares(LIMITS.subscriptionBytes, 'subscriptions');
  /** Orders the `ctx.state.update` calls for each key. */
  readonly updates = new Turns();
  readonly logRequest: ((request: Answered) => void) | undefined;
  readonly extensions: StartedExtensions;
  #instance: string | undefined;
  #isDown = false;
  #closing: Promise<void> | undefined;

  /** It throws what an extension's `start` throws at once. */
  constructor(
    readonly core: Core,
    readonly local: boolean,
    { store, secret, jsonLogs }: ServiceOptions = {},
  ) {
    const report = jsonLogs ? reportAsJson : reportAsText;
    const { waitingCalls, heldBytes, storeBytes: bytes } = core.limits;
    this.report = report;
    this.logRequest = jsonLogs ? logRequestAsJson : undefined;
    this.waiting = new Waiting(waitingCalls);
    this.handlers = new Handlers(heldBytes, report);
    this.secrets = [secret ?? []].flat();
    this.hasStore = store !== undefined;
    this.storage =
      store?.open({ name: core.info.name, instance: this.instance, bytes, report }) ?? new MemoryStorage(bytes);
    this.shared = isShared(this.storage) ? this.storage : undefined;
    this.shared?.on('up', () => {
      this.#isDown = false;
    });
    this.shared?.on('down', () => {
      this.#isDown = true;
      // An answer that came to another instance meanwhile may be lost, and its call would wait in vain.
      quietTimer(() => this.#isDown && this.waiting.abortAll(storeDown()), SETTLING_MS / 2);
    });
    this.extensions = new StartedExtensions(this, core.catalogue.extensions);
    try {
      this.extensions.start();
    } catch (error) {
      void this.close(0);
      throw error;
    }
  }

  get info(): Implementation {
    return this.core.info;
  }

  get limits(): Limits {
    return this.core.limits;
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

  get isClosing(): boolean {
    return this.#closing !== undefined;
  }

  mintId(): string {
    return `${this.instance}_${crypto.randomUUID()}`;
  }

  items(kind: ItemKind): readonly Item[] {
    return this.core.catalogue.shelves[kind].all;
  }

  /** Lets running handlers finish for a while, and closes the extensions. `hangUp` runs while the store is still open. */
  close(graceMs: number = LIMITS.shutdownMs, hangUp?: () => void): Promise<void> {
    this.#closing ??= this.#drain(graceMs).then(async () => {
      await this.extensions.close();
      hangUp?.();
      try {
        await this.storage.close?.();
      } catch (error) {
        this.report('The store could not be closed', { error });
      }
    });
    return this.#closing;
  }

  /** What is left after the time is answered with an error, and aborted. */
  async #drain(graceMs: number): Promise<void> {
    const reason = new ProtocolError(CODES.internal, 'The server shut down before the call finished.');
    for (const finish of this.listening) finish();
    // No answer can arrive any more.
    this.waiting.close(reason);
    await this.handlers.idle(graceMs);
    for (const call of this.handlers) call.stop(reason);
    // For their `finally` blocks.
    await this.handlers.idle(Math.min(graceMs, LIMITS.cleanUpMs));
  }
}
