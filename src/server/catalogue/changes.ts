export const LIST_NAMES = ['tools', 'prompts', 'resources'] as const;

export type ListName = (typeof LIST_NAMES)[number];

/** A list that changed, or one resource. */
export type Topic = ListName | `uri:${string}`;

export type Listener = (topic: Topic) => void;

export type Watcher = (topic: Topic, wanted: boolean) => void;

/** Tells subscribers what changed. Changes made together are announced once. */
export class Changes {
  readonly #listeners = new Map<Topic, Set<Listener>>();
  readonly #pending = new Set<Topic>();

  /** Each is told when a topic gains its first listener, and when it loses its last. */
  readonly watchers = new Set<Watcher>();

  get topics(): Iterable<Topic> {
    return this.#listeners.keys();
  }

  tellWatchers(topic: Topic, wanted: boolean): void {
    for (const watcher of this.watchers) watcher(topic, wanted);
  }

  on(topic: Topic, listener: Listener): void {
    if (!this.#listeners.has(topic)) this.tellWatchers(topic, true);
    this.#listeners.set(topic, (this.#listeners.get(topic) ?? new Set<Listener>()).add(listener));
  }

  off(topic: Topic, listener: Listener): void {
    const listeners = this.#listeners.get(topic);
    if (!listeners?.delete(listener) || listeners.size > 0) return;
    this.#listeners.delete(topic);
    this.tellWatchers(topic, false);
  }

  /** Each is told of every change that is made here, for other instances. */
  readonly taps = new Set<Listener>();

  emit(topic: Topic): void {
    for (const tap of this.taps) tap(topic);
    this.emitHere(topic);
  }

  emitHere(topic: Topic): void {
    if (!this.#listeners.has(topic)) return;
    if (this.#pending.size === 0) queueMicrotask(() => this.#announce());
    this.#pending.add(topic);
  }

  #announce(): void {
    const topics = [...this.#pending];
    this.#pending.clear();
    for (const topic of topics) for (const listener of this.#listeners.get(topic) ?? []) listener(topic);
  }
}
