import assert from 'node:assert/strict';
import { pause } from '../../base/eventually.js';
import { checkOptions } from '../../base/options.js';
import { ToolError } from '../../protocol/errors.js';
import { isShared, type Message, type SharedStorage, type Storage, type Store } from '../../store/store.js';

/** One promise of the store contract, for any test runner. */
export interface StoreTest {
  readonly name: string;
  /** Rejects if the store breaks it. */
  run(): Promise<void>;
}

export interface StoreTestOptions {
  /** Whether the store is a `SharedStorage`, with messages and records. Default: `false`. */
  shared?: boolean;
  /** Whether it keeps any one `owner` from taking all of `bytes`. Default: `true`. */
  shares?: boolean;
}

/** Opens one more instance of this test's server, or of another. */
type Open<S = Storage> = (server?: string) => Promise<S>;

/** The name of each open instance. */
const instances = new Map<Storage, string>();

async function close(storage: Storage): Promise<void> {
  if (instances.delete(storage)) await storage.close?.();
}

const BYTES = 1024 * 1024;
const MINUTE = 60_000;
const PATIENCE_MS = 5000;

const put = (storage: Storage, key: string, value: string | undefined, more = {}): Promise<boolean> =>
  storage.write({ key, value, ttlMs: MINUTE, ...more });

async function until(what: string, check: () => unknown): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !(await check()); await pause(20))
    assert.ok(Date.now() < end, `After ${PATIENCE_MS / 1000} s it is still not so that ${what}.`);
}

const VALUES: Record<string, (open: Open) => Promise<void>> = {
  async 'a value can be written, replaced and deleted'(open) {
    const storage = await open();
    assert.equal(await storage.get('a'), undefined);
    for (const value of ['1', '2', undefined, undefined]) {
      assert.equal(await put(storage, 'a', value), true);
      assert.equal(await storage.get('a'), value);
    }
  },
  async 'keys and values come back exactly'(open) {
    const storage = await open();
    const texts = [
      'a',
      'A',
      'a ',
      '__proto__',
      '007',
      '1e3',
      `'"\\%_*?[]{}:/..`,
      'é',
      'e\u0301',
      '注文🍣\r\n',
      'k'.repeat(2000),
    ];
    for (const text of texts) await put(storage, text, text);
    for (const text of texts) assert.equal(await storage.get(text), text);
    await put(storage, 'long', '語'.repeat(BYTES / 16));
    assert.ok((await storage.get('long')) === '語'.repeat(BYTES / 16), 'A long value has changed.');
  },
  async 'a value expires, and each write sets its time anew'(open) {
    const storage = await open();
    await put(storage, 'renewed', '1', { ttlMs: 200 });
    await put(storage, 'renewed', '1');
    await put(storage, 'brief', '1');
    await put(storage, 'brief', '1', { ttlMs: 300 });
    await until('the value has expired', async () => (await storage.get('brief')) === undefined);
    assert.equal(await storage.get('renewed'), '1');
    assert.equal(await put(storage, 'brief', '2', { ifStill: '1' }), false);
    assert.equal(await put(storage, 'brief', '2', { ifStill: undefined }), true);
  },
  async 'a write with ifStill is made only while that holds'(open) {
    const storage = await open();
    const steps: [value: string | undefined, ifStill: string | undefined, isMade: boolean][] = [
      ['x', 'a', false],
      ['a', undefined, true],
      ['x', undefined, false],
      ['x', 'A', false],
      ['b', 'a', true],
      ['b', 'b', true],
      [undefined, 'a', false],
      [undefined, undefined, false],
      [undefined, 'b', true],
      [undefined, undefined, true],
    ];
    let held: string | undefined;
    for (const [value, ifStill, isMade] of steps) {
      assert.equal(
        await put(storage, 'k', value, { ifStill }),
        isMade,
        `Writing ${value} over ${held}, if still ${ifStill}`,
      );
      if (isMade) held = value;
      assert.equal(await storage.get('k'), held);
    }
  },
  async 'of writes that race, one wins, also between instances'(open) {
    const [one, other] = [await open(), await open()];
    let ifStill: string | undefined;
    for (let round = 0; round < 5; round++) {
      const values = Array.from({ length: 20 }, (_, at) => `${round}.${at}`);
      const made = await Promise.all(values.map((value, at) => put(at % 2 ? one : other, 'k', value, { ifStill })));
      const winners = values.filter((_, at) => made[at]);
      assert.equal(winners.length, 1, `${winners.length} of 20 racing writes were made.`);
      [ifStill] = winners;
      assert.deepEqual([await one.get('k'), await other.get('k')], [ifStill, ifStill]);
    }
  },
  async 'values outlast the instance that wrote them, and belong to one server'(open) {
    const first = await open();
    await put(first, 'a', '1');
    await close(first);
    assert.equal(await (await open()).get('a'), '1');
    assert.equal(await (await open('other')).get('a'), undefined);
  },
};

const SHARES: typeof VALUES = {
  async 'one owner cannot take all the room, and gets it back by deleting'(open) {
    const storage = await open();
    const value = 'x'.repeat(BYTES / 16);
    const full = (key: string, owner: string): Promise<unknown> =>
      put(storage, key, value, { owner }).then(
        () => undefined,
        (error: unknown) => error,
      );
    let taken = 0;
    while (taken < 16 && !(await full(`a${taken}`, 'a'))) taken++;
    assert.ok(taken >= 4 && taken < 16, `One owner could take ${taken} sixteenths of the room.`);
    assert.ok((await full('more', 'a')) instanceof ToolError, 'A full store must reject with storeFull().');
    assert.equal(await storage.get('more'), undefined);
    assert.equal(await full('a0', 'a'), undefined, 'Replacing a value takes no more room.');
    await put(storage, 'a0', undefined, { owner: 'a' });
    assert.equal(await full('more', 'a'), undefined);
    assert.equal(await full('b0', 'b'), undefined);
  },
};

const SHARED: Record<string, (open: Open<SharedStorage>) => Promise<void>> = {
  async 'the fields of a record change one by one, and expire together'(open) {
    const [one, other] = [await open(), await open()];
    assert.deepEqual({ ...(await one.fields('r')) }, {});
    await Promise.all([
      one.setField('r', 'a', '1', MINUTE),
      other.setField('r', 'b', '2', MINUTE),
      one.setField('r', 'c', '3', MINUTE),
    ]);
    await other.setField('r', 'c', undefined, MINUTE);
    assert.deepEqual({ ...(await one.fields('r')) }, { a: '1', b: '2' });
    await one.setField('r', 'a', '1', 200);
    await until('the record has expired', async () => Object.keys(await other.fields('r')).length === 0);
  },
  async 'messages reach one instance or every other, in order, with their sender'(open) {
    const all = [await open(), await open(), await open(), await open('other')];
    const heard = all.map((storage) => {
      const log: string[] = [];
      storage.on<Message & { n: number }>('note', ({ n }, from) => log.push(`${n} ${from}`));
      storage.on('note', () => log.push('again'));
      return log;
    });
    const [sender, second] = all as [SharedStorage, SharedStorage];
    assert.equal(await sender.send(instances.get(second), { type: 'note', n: 1 }), 1);
    await sender.send(undefined, { type: 'another' });
    await sender.send(undefined, { type: 'note', n: 2 });
    await until('both have arrived', () => heard[1]?.length === 4 && heard[2]?.length === 2);
    const [one, two] = [1, 2].map((n) => [`${n} ${instances.get(sender)}`, 'again']) as [string[], string[]];
    assert.deepEqual(heard, [[], [...one, ...two], two, []]);
  },
  async 'a message to an instance that has closed has no receiver'(open) {
    const [one, other] = [await open(), await open()];
    const name = instances.get(other);
    await close(other);
    await until('nobody receives it', async () => (await one.send(name, { type: 'note' })) === 0);
  },
};

/** The tests of the store contract. Each uses a server name of its own, and writes at most 1 MiB that expires in a minute. */
export function storeTests(store: Store, options: StoreTestOptions = {}): StoreTest[] {
  checkOptions(options, ['shared', 'shares'], 'storeTests()');
  const { shared = false, shares = true } = options;
  const tests = { ...VALUES, ...(shares && SHARES), ...(shared && (SHARED as typeof VALUES)) };
  return Object.entries(tests).map(([name, test]) => ({
    name,
    async run() {
      const [own, all] = [`test-${crypto.randomUUID()}`, new Set<Storage>()];
      async function open(server = ''): ReturnType<Open> {
        const instance = crypto.randomUUID().slice(-12);
        const storage = store.open({
          name: own + server,
          instance,
          bytes: BYTES,
          report: (message) => console.error(message),
        });
        all.add(storage);
        instances.set(storage, instance);
        assert.equal(isShared(storage), shared, 'The option shared must say whether the storage has send().');
        if (isShared(storage)) await until('the storage has upSince', () => storage.upSince);
        return storage;
      }
      try {
        await test(open);
      } finally {
        await Promise.all([...all].map(close));
      }
    },
  }));
}
