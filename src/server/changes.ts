export type ListName = 'tools' | 'prompts' | 'resources';

/** A list that changed, or one resource. */
export type Topic = ListName | `uri:${string}`;

export type Listener = (topic: Topic) => void;

/** Tells subscribers what changed. Changes made together are announced once. */
export class Changes {
  readonly #listeners = new Map<Topic, Set<Listener>>();
  readonly #pending = new Set<Topic>();

  on(topic: Topic, listener: Listener): void {
    this.#listeners.set(topic, (this.#listeners.get(topic) ?? new Set<Listener>()).add(listener));
  }

  off(topic: Topic, listener: Listener): void {
    const listeners = this.#listeners.get(topic);
    if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(topic);
  }

  emit(topic: Topic): void {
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
