import { checksum } from '../../base/hash.js';
import { connectionName, type Observer } from './record.js';

/** Observes one HTTP exchange, under its session's name. A session's id is only ever recorded as a hash. */
export class ExchangeObserver {
  #observer: Observer | undefined;
  /** A handshake belongs to the session that its reply starts, so it is held back until that is known. */
  #held: Parameters<Observer>[] | undefined;

  constructor(
    readonly observerOf: (name: string) => Observer,
    readonly header: (name: string) => string | null | undefined,
  ) {}

  readonly observe: Observer = (...said) => {
    const [from, text] = said;
    if (!this.#observer && from === 'client' && !this.header('mcp-method') && /"method"\s*:\s*"initialize"/.test(text))
      this.#held ??= [];
    if (this.#held) this.#held.push(said);
    else this.#open()(...said);
  };

  /** Says that the response has begun, with any session that it starts. */
  responded(session: string | null | undefined): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const said of held) this.#open(session)(...said);
  }

  #open(started?: string | null): Observer {
    const session = started ?? this.header('mcp-session-id');
    this.#observer ??= this.observerOf(session ? checksum(session) : connectionName());
    return this.#observer;
  }
}
