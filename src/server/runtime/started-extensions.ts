import { andThen, type Eventually, isLater, within } from '../../base/eventually.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Guards } from '../catalogue/entries.js';
import type { Extensions } from '../catalogue/extensions.js';
import type { Service } from '../contract/call.js';
import type { Extension } from '../extension.js';

/** Starts a server's extensions for one transport, one after another, and closes them in the opposite order. */
export class StartedExtensions {
  /** Set while the first ones are starting, and for good if one has failed to. Every request waits for it. */
  starting: Promise<void> | undefined;
  readonly #started = new Set<Extension>();
  /** Those that came while the server was serving, and are still starting or have failed to. */
  readonly #late = new Map<Extension, Promise<unknown>>();
  #isClosed = false;

  constructor(
    readonly service: Service,
    readonly extensions: Extensions,
  ) {}

  start(): void {
    // First, since an extension may add another as it starts.
    this.extensions.watchers.add(this.#startLate);
    let work: Eventually<unknown>;
    for (const extension of [...this.extensions.all]) work = andThen(work, () => this.#start(extension));
    if (!isLater(work)) return;
    this.starting = Promise.resolve(work).then(() => {
      this.starting = undefined;
    });
    // The transport tells of a failure.
    this.starting.catch(() => {});
  }

  /** Waits for the late extensions that an entry depends on: its own, and those of the servers that it was mounted from. */
  late({ layers, wrappers = [] }: Guards): Eventually<unknown> {
    if (this.#late.size === 0) return undefined;
    const all = [...wrappers, ...layers.flatMap(({ extensions }) => [...extensions.all])];
    const waits = all.flatMap((extension) => this.#late.get(extension) ?? []);
    return waits.length > 0 ? Promise.all(waits) : undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.extensions.watchers.delete(this.#startLate);
    const closeAll = async (): Promise<void> => {
      for (const extension of [...this.#started].reverse()) await this.#close(extension);
    };
    if (!(await within(LIMITS.closeMs, closeAll())))
      this.service.report(`An onClose function or an extension has not closed in ${LIMITS.closeMs / 1000} s`);
  }

  /** The server is serving already, and all that does not depend on this one must go on. */
  readonly #startLate = (extension: Extension): void => {
    this.#late.delete(extension);
    const work = this.#start(extension);
    if (!isLater(work)) return;
    const starting = Promise.resolve(work).then(() => this.#late.delete(extension));
    starting.catch((error: unknown) => this.service.report(`Starting "${extension.id}" failed`, { error }));
    this.#late.set(extension, starting);
  };

  #start(extension: Extension): Eventually<unknown> {
    if (this.#isClosed || this.#started.has(extension) || !(extension.start ?? extension.close)) return undefined;
    return andThen(extension.start?.(this.service), () =>
      this.#isClosed ? this.#close(extension) : void this.#started.add(extension),
    );
  }

  async #close(extension: Extension): Promise<void> {
    try {
      await extension.close?.(this.service);
    } catch (error) {
      this.service.report(`Closing "${extension.id}" failed`, { error });
    }
  }
}
