import { andThen, type Eventually, isLater, within } from '../../base/eventually.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Extensions } from '../catalogue/extensions.js';
import type { Service } from '../contract/call.js';
import type { Extension } from '../extension.js';

/** Starts a server's extensions for one transport, one after another, and closes them in the opposite order. */
export class StartedExtensions {
  /** Set while any is starting, and for good if one has failed to. Requests wait for it. */
  starting: Promise<void> | undefined;
  readonly #started = new Set<Extension>();
  /** Those that came while the server was serving, and failed to start. */
  readonly #failed = new Set<Extension>();

  constructor(
    readonly service: Service,
    readonly extensions: Extensions,
  ) {}

  start(): void {
    for (const extension of this.extensions.all) this.#waitFor(andThen(this.starting, () => this.#start(extension)));
    this.extensions.watchers.add(this.#startLate);
  }

  /** Throws if any has failed to start. A wrapper that is a guard must not be passed half made. */
  demandStarted(extensions: readonly Extension[]): void {
    const failed = this.#failed.size > 0 && extensions.find((extension) => this.#failed.has(extension));
    if (failed) throw new Error(`The extension "${failed.id}" has failed to start.`);
  }

  async close(): Promise<void> {
    this.extensions.watchers.delete(this.#startLate);
    const closeAll = async (): Promise<void> => {
      await this.starting?.catch(() => {});
      for (const extension of [...this.#started].reverse()) {
        try {
          await extension.close?.(this.service);
        } catch (error) {
          this.service.report(`Closing "${extension.id}" failed`, { error });
        }
      }
    };
    if (!(await within(LIMITS.closeMs, closeAll())))
      this.service.report(`An onClose function or an extension has not closed in ${LIMITS.closeMs / 1000} s`);
  }

  /** The server is serving already, and must go on. */
  readonly #startLate = (extension: Extension): void => {
    this.#failed.delete(extension);
    const starting = this.#start(extension);
    if (!isLater(starting)) return;
    const report = (error: unknown): void => {
      this.#failed.add(extension);
      this.service.report(`Starting "${extension.id}" failed`, { error });
    };
    this.#waitFor(Promise.all([this.starting, starting.then(undefined, report)]));
  };

  #start(extension: Extension): Eventually<unknown> {
    if (this.#started.has(extension)) return undefined;
    return andThen(extension.start?.(this.service), () => void this.#started.add(extension));
  }

  #waitFor(work: Eventually<unknown>): void {
    if (!isLater(work)) return;
    const starting: Promise<void> = Promise.resolve(work).then(() => {
      if (this.starting === starting) this.starting = undefined;
    });
    // The transport tells of a failure.
    starting.catch(() => {});
    this.starting = starting;
  }
}
