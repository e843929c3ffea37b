import type { Client, McpSubscription } from '@modelcontextprotocol/client';
import { messageOf } from '../../base/errors.js';
import { quietTimer } from '../../base/eventually.js';
import { LIST_NAMES } from '../../server/catalogue/changes.js';
import { type Lists, readLists } from '../../transport/client/lists.js';

const RELISTEN_MS = 1000;

export interface Following {
  /** The resources that have subscribers here. */
  readonly watched: ReadonlyMap<string, unknown>;
  onLists(lists: Lists): void;
  onResource(uri: string): void;
}

/** Follows the lists and the watched resources of one connection, for as long as it lasts. */
export class Follower {
  #listening: McpSubscription | undefined;
  /** Refreshes and subscriptions run one after another, so the last to start is the last to count. */
  #queue: Promise<unknown> = Promise.resolve();
  readonly #planned = new Set<string>();
  #stopped = false;

  constructor(
    readonly client: Client,
    readonly following: Following,
  ) {}

  /** Resolves when the lists have been read once. */
  start(): Promise<void> {
    const { client, following } = this;
    for (const list of LIST_NAMES)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () =>
        this.#plan('lists', () => this.#read()),
      );
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => following.onResource(params.uri));
    const reading = this.#subscribe([...following.watched.keys()]).then(() => this.#read());
    this.#queue = reading.catch(() => {});
    return reading;
  }

  stop(): void {
    this.#stopped = true;
  }

  /** A resource has gained its first subscriber, or lost its last. */
  watchChanged(uri: string): void {
    const { client } = this;
    if (!client.getServerCapabilities()?.resources?.subscribe) return;
    const modern = client.getProtocolEra() === 'modern';
    this.#plan(modern ? 'listen' : `uri:${uri}`, async () => {
      if (modern || this.following.watched.has(uri)) await this.#subscribe([uri]);
      else await client.unsubscribeResource({ uri });
    });
  }

  async #read(): Promise<void> {
    const lists = await readLists(this.client);
    if (!this.#stopped) this.following.onLists(lists);
  }

  /** `added` matters to a server with a handshake. Any other is told the whole set again. */
  async #subscribe(added: string[]): Promise<void> {
    const { client } = this;
    const { watched } = this.following;
    const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
    if (client.getProtocolEra() !== 'modern') {
      if (resources?.subscribe) await Promise.allSettled(added.map((uri) => client.subscribeResource({ uri })));
      return;
    }
    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
      resourceSubscriptions: resources?.subscribe && watched.size > 0 ? [...watched.keys()] : undefined,
    };
    if (!Object.values(filter).some(Boolean)) return;
    const previous = this.#listening;
    const listening = await client.listen(filter);
    this.#listening = listening;
    void previous?.close().catch(() => {});
    void listening.closed.then((how) => how !== 'local' && this.#listening === listening && this.#relisten());
  }

  /** A stream was cut. Calls that are running may be fine, so the connection is kept. */
  #relisten(): void {
    const again = (): Promise<void> =>
      this.#subscribe([])
        .then(() => this.#read())
        .catch(() => this.#relisten());
    quietTimer(() => this.#plan('listen again', again), RELISTEN_MS);
  }

  /** Queues work, unless the same is waiting already. */
  #plan(name: string, work: () => Promise<void>): void {
    if (this.#planned.has(name)) return;
    this.#planned.add(name);
    this.#queue = this.#queue
      .then(() => {
        this.#planned.delete(name);
        return this.#stopped ? undefined : work();
      })
      .catch(
        (error: unknown) =>
          this.#stopped || console.error(`tsugite: following the other server failed: ${messageOf(error)}`),
      );
  }
}
