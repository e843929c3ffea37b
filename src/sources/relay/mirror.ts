import type { Client } from '@modelcontextprotocol/client';
import { quietTimer } from '../../base/eventually.js';
import { McpServer } from '../../mcp-server.js';
import { APPS_EXTENSION } from '../../protocol/extensions.js';
import { coreOf } from '../../server/catalogue/core.js';
import type { Lists } from '../../transport/client/lists.js';
import { describeTarget, type Target } from '../../transport/client/target.js';
import { checkSelection, type Selection } from '../selection.js';
import { entriesFor, unlistedResources } from './entries.js';
import { Follower } from './follower.js';
import type { Link } from './link.js';
import { type Sharing, Upstream } from './upstream.js';
import { Views } from './views.js';

const HAS_APPS = { id: APPS_EXTENSION, capabilities: {} };
const RETRY_MS = { first: 500, most: 30_000 };

/** A server whose catalogue follows another's. */
export async function mirror(
  target: Target,
  options: Selection & Sharing,
): Promise<{ server: McpServer; close(): Promise<void> }> {
  const one = new Mirror(target, options);
  await one.upstream.first.open();
  return { server: one.server as McpServer, close: () => one.upstream.close() };
}

class Mirror {
  readonly upstream: Upstream;
  /** Made on the first connection, which tells its name. */
  server: McpServer | undefined;
  #views: Views | undefined;
  readonly #followers = new Map<Link, Follower>();
  /** How many of our catalogues have subscribers to each resource. */
  readonly #watched = new Map<string, number>();
  #retryMs = RETRY_MS.first;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly target: Target,
    readonly options: Selection & Sharing,
  ) {
    this.upstream = new Upstream(target, options, {
      connected: (link, client) => this.#connected(link, client),
      lost: (link) => this.#lost(link),
    });
  }

  async #connected(link: Link, client: Client): Promise<void> {
    const follower = new Follower(client, {
      watched: this.#watched,
      onLists: (lists) => {
        this.server ??= this.#create(client, lists);
        this.#views ??= new Views(coreOf(this.server, 'fromServer()').catalogue, this.upstream);
        if (lists.tools.some(({ _meta }) => _meta?.ui)) this.server.extend(HAS_APPS);
        this.#views.set(link, entriesFor(lists, this.upstream, this.options));
      },
      onResource: (uri) => this.server?.resourceChanged(uri),
    });
    this.#followers.set(link, follower);
    await follower.start();
    if (link !== this.upstream.first) return;
    // A server that dies soon after each start is not started ever faster.
    quietTimer(() => {
      if (this.#followers.get(link) === follower) this.#retryMs = RETRY_MS.first;
    }, RETRY_MS.most);
  }

  #lost(link: Link): void {
    this.#followers.get(link)?.stop();
    this.#followers.delete(link);
    if (link !== this.upstream.first) this.#views?.delete(link);
    else if (this.server) this.#reconnect();
  }

  /** Subscribers would hear nothing more until the next call, so the first connection is also made again unasked. */
  #reconnect(): void {
    clearTimeout(this.#retry);
    this.#retry = quietTimer(() => this.upstream.first.open().catch(() => {}), this.#retryMs);
    this.#retryMs = Math.min(RETRY_MS.most, this.#retryMs * 2);
  }

  #create(client: Client, { tools }: Lists): McpServer {
    checkSelection(
      this.options,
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
    const { catalogue } = coreOf(server, 'fromServer()');
    if (client.getServerCapabilities()?.resources) catalogue.add(unlistedResources(this.upstream));
    catalogue.changes.watchers.add((topic, wanted) => {
      if (topic.startsWith('uri:')) this.#watch(topic.slice(4), wanted);
    });
    return server;
  }

  #watch(uri: string, wanted: boolean): void {
    const count = (this.#watched.get(uri) ?? 0) + (wanted ? 1 : -1);
    if (count > 0) this.#watched.set(uri, count);
    else this.#watched.delete(uri);
    if (count > (wanted ? 1 : 0)) return;
    for (const follower of this.#followers.values()) follower.watchChanged(uri);
  }
}
