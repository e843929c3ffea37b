import { invalidParams } from '../../protocol/errors.js';
import { encodeMessage } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { checkUri, normalizeUri } from '../../protocol/uri-template.js';
import type { Changes, ListName, Topic } from '../catalogue/changes.js';

/** What one client wants to be told about. */
export class Subscription {
  /** For a resource, its URI as the client spelt it. */
  readonly #topics = new Map<Topic, string | undefined>();
  #uris = 0;

  constructor(
    readonly changes: Changes,
    readonly send: (json: string) => void,
    readonly _meta?: object,
  ) {}

  get hasResources(): boolean {
    return this.#uris > 0;
  }

  addList(list: ListName): void {
    this.#topics.set(list, undefined);
    this.changes.on(list, this.#tell);
  }

  /** Tells whether it is new. */
  addResource(given: unknown): boolean {
    const uri = checkUri(given);
    const topic: Topic = `uri:${normalizeUri(uri)}`;
    if (this.#topics.has(topic)) return false;
    if (this.#uris >= LIMITS.subscriptions)
      throw invalidParams(`A client can subscribe to at most ${LIMITS.subscriptions} resources.`);
    this.#uris++;
    this.#topics.set(topic, uri);
    this.changes.on(topic, this.#tell);
    return true;
  }

  /** Tells whether it was there. */
  removeResource(given: unknown): boolean {
    const topic: Topic = `uri:${normalizeUri(checkUri(given))}`;
    if (!this.#topics.delete(topic)) return false;
    this.#uris--;
    this.changes.off(topic, this.#tell);
    return true;
  }

  end(): void {
    for (const topic of this.#topics.keys()) this.changes.off(topic, this.#tell);
  }

  readonly #tell = (topic: Topic): void => {
    const uri = this.#topics.get(topic);
    const { _meta } = this;
    if (uri !== undefined) this.send(encodeMessage('notifications/resources/updated', { _meta, uri }));
    else this.send(encodeMessage(`notifications/${topic}/list_changed`, _meta && { _meta }));
  };
}
