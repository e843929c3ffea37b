import type { Client, McpSubscription } from '@modelcontextprotocol/client';
import { type Lists, readLists } from '../../client/lists.js';
import { describeTarget, type Target } from '../../client/target.js';
import { messageOf } from '../../protocol/errors.js';
import { quietTimer } from '../../protocol/eventually.js';
import { CORE } from '../../server/core.js';
import { McpServer } from '../../server/server.js';
import { LIST_NAMES } from '../../server/subscriptions.js';
import { checkSelection, type Selection } from '../selection.js';
import { entriesFor, unlistedResources } from './entries.js';
import { Upstream } from './upstream.js';

const RETRY_MS = { first: 500, most: 30_000 };

/** A server whose catalogue follows another's. */
export async function mirror(
  target: Target,
  selection: Selection,
): Promise<{ server: McpServer; close(): Promise<void> }> {
  const one = new Mirror(target, selection);
  await one.upstream.client();
  return { server: one.server as McpServer, close: () => one.close() };
}

class Mirror {
  readonly upstream: Upstream;
  /** Made on the first connection, which tells its name. */
  server: McpServer | undefined;
  readonly #entries = new Map<string, { json: string; remove(): void }>();
  /** How many of our catalogues have subscribers to each resource. */
  readonly #watched = new Map<string, number>();
  #client: Client | undefined;
  #listening: McpSubscription | undefined;
  /** Refreshes and subscriptions run one after another, so the last to start is the last to count. */
  #queue: Promise<unknown> = Promise.resolve();
  readonly #planned = new Set<string>();
  #retryMs = RETRY_MS.first;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly target: Target,
    readonly selection: Selection,
  ) {
    this.upstream = new Upstream(target, { connected: (client) => this.#connected(client), lost: () => this.#lost() });
  }

  close(): Promise<void> {
    clearTimeout(this.#retry);
    return this.upstream.close();
  }

  async #connected(client: Client): Promise<void> {
    this.#client = client;
    for (const list of LIST_NAMES)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () =>
        this.#plan('lists', async () => this.#apply(await readLists(client))),
      );
    client.setNotificationHandler('notifications/resources/updated', ({ params }) =>
      this.server?.resourceChanged(params.uri),
    );
    const reading = this.#queue.then(async () => {
      await this.#subscribe(client, [...this.#watched.keys()]);
      const lists = await readLists(client);
      this.server ??= this.#create(client, lists);
      this.#apply(lists);
    });
    this.#queue = reading.catch(() => {});
    await reading;
    // A server that dies soon after each start is not started ever faster.
    quietTimer(() => {
      if (this.#client === client) this.#retryMs = RETRY_MS.first;
    }, RETRY_MS.most);
  }

  /** Subscribers would hear nothing more until the next call, so the connection is also made again unasked. */
  #lost(): void {
    this.#client = undefined;
    if (!this.server) return;
    clearTimeout(this.#retry);
    this.#retry = quietTimer(() => this.upstream.client().catch(() => {}), this.#retryMs);
    this.#retryMs = Math.min(RETRY_MS.most, this.#retryMs * 2);
  }

  #create(client: Client, { tools }: Lists): McpServer {
    checkSelection(
      this.selection,
      tools.map(({ name }) => name),
      describeTarget(this.target),
    );
    const { name, version, title, description, icons, websiteUrl } = client.getServerVersion() ?? {};
    const server = new McpServer({
      name: name || 'relay',
      version,
      title,
      description,
      icons,
      websiteUrl,
      instructions: client.getInstructions(),
    });
    const { catalogue } = server[CORE];
    if (client.getServerCapabilities()?.resources) catalogue.add(unlistedResources(this.upstream));
    catalogue.changes.watchers.add((topic, wanted) => {
      if (topic.startsWith('uri:')) this.#watch(topic.slice(4), wanted);
    });
    return server;
  }

  #apply(lists: Lists): void {
    const wanted = new Map(
      entriesFor(lists, this.upstream, this.selection).map((entry) => [`${entry.kind} ${entry.key}`, entry]),
    );
    for (const [key, { json, remove }] of this.#entries) {
      if (json === JSON.stringify(wanted.get(key)?.listing)) wanted.delete(key);
      else if (this.#entries.delete(key)) remove();
    }
    for (const [key, entry] of wanted) {
      try {
        this.#entries.set(key, {
          json: JSON.stringify(entry.listing),
          remove: (this.server as McpServer)[CORE].catalogue.add(entry),
        });
      } catch (error) {
        console.error(`tsugite: the other server's ${key} is left out. ${messageOf(error)}`);
      }
    }
  }

  #watch(uri: string, wanted: boolean): void {
    const count = (this.#watched.get(uri) ?? 0) + (wanted ? 1 : -1);
    if (count > 0) this.#watched.set(uri, count);
    else this.#watched.delete(uri);
    const client = this.#client;
    if (!client?.getServerCapabilities()?.resources?.subscribe || count > (wanted ? 1 : 0)) return;
    const modern = client.getProtocolEra() === 'modern';
    this.#plan(modern ? 'listen' : `uri:${uri}`, async () => {
      if (modern || this.#watched.has(uri)) await this.#subscribe(client, [uri]);
      else await client.unsubscribeResource({ uri });
    });
  }

  /** `added` matters to a server with a handshake. Any other is told the whole set again. */
  async #subscribe(client: Client, added: string[]): Promise<void> {
    const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
    if (client.getProtocolEra() !== 'modern') {
      if (resources?.subscribe) await Promise.allSettled(added.map((uri) => client.subscribeResource({ uri })));
      return;
    }
    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
      resourceSubscriptions: resources?.subscribe && this.#watched.size > 0 ? [...this.#watched.keys()] : undefined,
    };
    if (!Object.values(filter).some(Boolean)) return;
    const previous = this.#listening;
    const listening = await client.listen(filter);
    this.#listening = listening;
    void previous?.close().catch(() => {});
    void listening.closed.then((how) => how !== 'local' && this.#listening === listening && this.#relisten(client));
  }

  /** A stream was cut. Calls that are running may be fine, so the connection is kept. */
  #relisten(client: Client): void {
    const again = async (): Promise<void> => {
      if (this.#client !== client) return;
      try {
        await this.#subscribe(client, []);
        this.#apply(await readLists(client));
      } catch {
        this.#relisten(client);
      }
    };
    quietTimer(() => this.#plan('listen again', again), 2 * RETRY_MS.first);
  }

  /** Queues work, unless the same is waiting already. */
  #plan(name: string, work: () => Promise<void>): void {
    if (this.#planned.has(name)) return;
    this.#planned.add(name);
    this.#queue = this.#queue
      .then(() => this.#planned.delete(name))
      .then(work)
      .catch(
        (error: unknown) =>
          this.#client && console.error(`tsugite: following the other server failed: ${messageOf(error)}`),
      );
  }
}
