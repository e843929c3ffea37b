import { messageOf } from '../base/errors.js';
import { importPeer } from '../base/optional.js';
import { checkOptions } from '../base/options.js';
import { overShare } from '../base/shares.js';
import { WRITE_SCRIPT } from './redis-write.js';
import { type Change, type Message, type SharedStorage, type Store, storeDown, storeFull, storeRoom } from './store.js';

const { createClient } = await importPeer(() => import('redis'), 'redis', 'redisStore()');

/** The format of keys, their values and messages. A change to any, other than a new kind of key, needs a new number and a way to read the old. */
const FORMAT = 1;
const COMMAND_MS = 2000;

export interface RedisOptions {
  /** Starts every key and channel. Deployments that share a Redis and a server's name need different ones. Default: `'tsugite'`. */
  prefix?: string;
}

/** Keeps what instances share in Redis or Valkey, so that any of them can serve any request. */
export function redisStore(url: string, options: RedisOptions = {}): Store {
  checkOptions(options, ['prefix'], 'redisStore()');
  const { prefix = 'tsugite' } = options;
  if (typeof url !== 'string' || !/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new TypeError('redisStore() takes a URL such as redis://localhost:6379.');
  return {
    open: ({ name, instance, report, bytes }) =>
      new RedisStorage(url, `${prefix}:v${FORMAT}:${encodeURIComponent(name)}:`, instance, report, bytes),
  };
}

function connection(url: string) {
  return createClient({
    url,
    // Valkey and older versions of Redis take this too.
    RESP: 2,
    disableOfflineQueue: true,
    pingInterval: COMMAND_MS,
    socket: {
      connectTimeout: COMMAND_MS,
      socketTimeout: 5 * COMMAND_MS,
      reconnectStrategy: (attempts) => Math.min(50 * attempts, 500),
    },
  });
}

class RedisStorage implements SharedStorage {
  upSince: number | undefined;
  readonly #commands: ReturnType<typeof connection>;
  readonly #inbox: ReturnType<typeof connection>;
  readonly #channels: string;
  readonly #listeners = new Map<string, (message: never, from: string) => void>();
  /** Commands wait for the first connection, and for no later one. */
  #first: Promise<unknown> | undefined;
  #subscribed = false;
  #reportedDown = false;

  constructor(
    url: string,
    readonly prefix: string,
    readonly instance: string,
    readonly report: (message: string) => void,
    readonly storeBytes: number,
  ) {
    this.#commands = connection(url);
    this.#inbox = connection(url);
    // Channels are common to all of a server's databases.
    this.#channels = `${prefix}db${new URL(url).pathname.slice(1) || 0}:`;
    const failed = new Promise((resolve) => this.#commands.once('error', resolve));
    for (const client of [this.#commands, this.#inbox])
      client.on('error', (error) => this.#changed(error)).on('ready', () => this.#changed());
    this.#inbox.on('ready', () => void this.#subscribe());
    const up = new Promise<void>((resolve) => this.#listeners.set('first', resolve));
    this.#first = Promise.race([up, failed]).then(() => {
      this.#first = undefined;
    });
    for (const client of [this.#commands, this.#inbox]) client.connect().catch(() => {});
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#run(() => this.#commands.get(this.prefix + key))) ?? undefined;
  }

  async write(change: Change): Promise<boolean> {
    const { key, value = '', ttlMs, owner, ifStill = '' } = change;
    const keys = [key, ...(owner === undefined ? [] : [`held:${owner}`, `held-until:${owner}`])];
    const given = [value, ttlMs, this.storeBytes / 2, ...('ifStill' in change ? [ifStill] : [])];
    const answer = await this.#run(() =>
      this.#commands.eval(WRITE_SCRIPT, { keys: keys.map((one) => this.prefix + one), arguments: given.map(String) }),
    );
    if (answer === -1) throw storeFull(overShare(storeRoom(this.storeBytes)));
    return answer === 1;
  }

  async setField(key: string, field: string, value: string | undefined, ttlMs: number): Promise<void> {
    const name = this.prefix + key;
    await this.#run(() => {
      const both = this.#commands.multi();
      return (value === undefined ? both.hDel(name, field) : both.hSet(name, field, value)).pExpire(name, ttlMs).exec();
    });
  }

  fields(key: string): Promise<Record<string, string>> {
    return this.#run(() => this.#commands.hGetAll(this.prefix + key));
  }

  send<M extends Message>(to: string | undefined, message: M): Promise<number> {
    return this.#run(() =>
      this.#commands.publish(this.#channels + (to ?? 'all'), JSON.stringify([this.instance, message])),
    );
  }

  on<M extends Message>(type: M['type'], listener: (message: M, from: string) => void): void {
    const earlier = this.#listeners.get(type);
    this.#listeners.set(type, (message, from) => {
      earlier?.(message, from);
      listener(message, from);
    });
  }

  async close(): Promise<void> {
    // What was sent last, such as the end of a stream, leaves first.
    if (this.upSince) await this.#run(() => this.#commands.ping()).catch(() => {});
    this.#reportedDown = true;
    this.#listeners.clear();
    for (const client of [this.#commands, this.#inbox]) if (client.isOpen) client.destroy();
  }

  /** The client subscribes again by itself after each later connection. */
  async #subscribe(): Promise<void> {
    if (this.#subscribed) return;
    const receive = (text: string): void => {
      try {
        const [from, message] = JSON.parse(text) as [string, Message];
        if (from !== this.instance) this.#tell(message, from);
      } catch (error) {
        this.report(`A message from another instance failed: ${messageOf(error)}`);
      }
    };
    try {
      await this.#inbox.subscribe(
        ['all', this.instance].map((name) => this.#channels + name),
        receive,
      );
      this.#subscribed = true;
      this.#changed();
    } catch (error) {
      this.#changed(error);
    }
  }

  #tell(message: Message, from = this.instance): void {
    this.#listeners.get(message.type)?.(message as never, from);
  }

  #changed(error?: unknown): void {
    const isUp = this.#subscribed && this.#commands.isReady && this.#inbox.isReady;
    if (isUp && this.upSince === undefined) {
      this.upSince = Date.now();
      this.#tell({ type: 'first' });
      if (this.#reportedDown) {
        this.report('Redis is back.');
        this.#tell({ type: 'up' });
      }
      this.#reportedDown = false;
    } else if (!isUp && error && !this.#reportedDown) {
      this.upSince = undefined;
      this.#reportedDown = true;
      this.report(`Redis cannot be reached: ${(error as { code?: string }).code ?? messageOf(error)}`);
      this.#tell({ type: 'down' });
    }
  }

  async #run<T>(command: () => Promise<T>): Promise<T> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error('Redis did not answer in time.')), COMMAND_MS);
    });
    try {
      return await Promise.race([this.#first ? this.#first.then(command) : command(), late]);
    } catch (error) {
      if (this.upSince !== undefined) this.report(`A Redis command failed: ${messageOf(error)}`);
      throw storeDown();
    } finally {
      clearTimeout(timer);
    }
  }
}
