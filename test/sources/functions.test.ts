import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromFunctions } from 'tsugite/sources';
import { expect, test } from 'vitest';
import { installPacked } from '../support/package.js';
import { folderWith, ROOT, run, stdioServer, tsugite } from '../support/processes.js';
import { clientOf } from '../support/wire.js';

const TYPES = `export enum Size { Small = 's', Large = 'l' }
export interface Tree { label: string; children?: Tree[] }
export interface Line {
  /** How many.
   * @minimum 1 */
  count: number;
  note: string | null;
}`;
const SHOP = `import { EventEmitter } from 'node:events';
import * as z from 'zod';
import { type Line, Size, type Tree } from './types.js';
export { execSync } from 'node:child_process';
/**
 * Packs things.
 * @param size - The box.
 * @readonly
 */
export async function pack(size: Size, lines: Line[], wrap = true, mode?: 'a' | 'b', ...tags: string[]) {
  return { size, lines, wrap, mode, tags };
}
export const due = ({ at, days = 1 }: { at: Date; days?: number }, signal: AbortSignal): Date =>
  new Date(at.getTime() + (signal.aborted ? 0 : days * 864e5));
export function depth(tree: Tree): number { return 1 + Math.max(0, ...(tree.children ?? []).map(depth)); }
export const shape = z.object({ w: z.number(), h: z.number() });
export function area(s: Omit<z.infer<typeof shape>, 'h'>, by: { kind: 'x'; x: number } | { kind: 'y'; y: [number, string] }) { return JSON.stringify([s, by]); }
class User { name = 'a'; private hash = 'secret'; }
export function user(found: boolean): User | undefined { return found ? new User() : undefined; }
export function counts() { return new Map([['a', 1]]); }
/** @internal */
export function wipe() {}
export function _helper() {}
class Base extends EventEmitter { inherited() { return 'base'; } }
class Till extends Base {
  #sum = 0;
  add(amount: number) { return (this.#sum += amount); }
  private reset() {}
  protected audit() {}
  #open() {}
  /** @internal */
  debug() {}
  static make() {}
}
export const till = new Till();
export const cache = new Map<string, string>();`;

const serve = async (files, options?) =>
  clientOf(await fromFunctions(join(folderWith(files, ['zod', '@types']), 'shop.ts'), options));

test('types become schemas, comments descriptions, and only what is public a tool', async () => {
  const client = await serve({ 'shop.ts': SHOP, 'types.ts': TYPES });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual([
    'area',
    'counts',
    'depth',
    'due',
    'pack',
    'till_add',
    'till_inherited',
    'user',
  ]);
  expect(tools.find(({ name }) => name === 'pack')).toMatchObject({
    description: 'Packs things.',
    annotations: { readOnlyHint: true },
    inputSchema: {
      required: ['size', 'lines'],
      properties: {
        size: { enum: ['s', 'l'], description: 'The box.' },
        lines: { items: { properties: { count: { type: 'number', minimum: 1, description: 'How many.' } } } },
        wrap: { type: 'boolean', default: true },
        mode: { enum: ['a', 'b'] },
      },
    },
  });
  const lines = [{ count: 2, note: null }];
  const data = async (name, args?) => (await client.call(name, args)).structuredContent;
  expect(await data('pack', { size: 's', lines: [{ count: '2', note: null }], tags: ['x', 'y'] })).toEqual({
    size: 's',
    lines,
    wrap: true,
    tags: ['x', 'y'],
  });
  expect((await client.call('pack', { size: 'm', lines })).text).toContain('one of "s", "l"');
  expect(await data('due', { at: '2030-01-31T09:00:00+09:00' })).toEqual({ result: '2030-02-01T00:00:00.000Z' });
  expect(await data('due', { at: '2030-01-31', days: 2 })).toEqual({ result: '2030-02-02T00:00:00.000Z' });
  for (const at of ['2030-01-31T09:00:00', '2030-02-30T00:00:00Z'])
    expect((await client.call('due', { at })).text).toContain('Invalid arguments');
  expect(await data('depth', { label: 'a', children: [{ label: 'b', children: [{ label: 'c' }] }] })).toEqual({
    result: 3,
  });
  expect((await client.call('area', { s: { w: 1 }, by: { kind: 'y', y: [1, 'a'] } })).text).toBe(
    '[{"w":1},{"kind":"y","y":[1,"a"]}]',
  );
  expect([await data('user', { found: true }), await data('user', { found: false })]).toEqual([
    { result: { name: 'a' } },
    { result: null },
  ]);
  expect(await data('counts')).toEqual({ a: 1 });
  await client.call('till_add', { amount: 40 });
  expect(await data('till_add', { amount: 2 })).toEqual({ result: 42 });
});

test('getters are sent and private members are not, also inside a Map or a Set', async () => {
  const client = await serve({
    'shop.ts': `class User {
      name = 'a';
      private hash = 'secret';
      private get salt() { return 'secret'; }
      get initial() { return this.name.toUpperCase(); }
      greet = () => 'hello';
    }
    export const one = () => new User();
    export const byName = () => new Map([['k', new User()]]);
    export const byUser = (): ReadonlyMap<User, number> => new Map([[new User(), 1]]);
    export const byId = () => new Map([[7, new User()]]);
    export const all = () => ({ users: new Set([new User()]) });`,
  });
  const user = { name: 'a', initial: 'A' };
  const expected = {
    one: user,
    byName: { k: user },
    byUser: { result: [[user, 1]] },
    byId: { result: [[7, user]] },
    all: { users: [user] },
  };
  for (const [name, data] of Object.entries(expected)) {
    const result = await client.call(name);
    expect(result.structuredContent, name).toEqual(data);
    expect(result.text).not.toContain('secret');
  }
});

test.each([
  ['each: (n: number) => void', '"each" has a type that is (n: number) => void'],
  ['order: { tags: Map<string, string> }', '"order.tags" has a type that is Map<string, string>'],
  ['id: bigint', '"id" has a type that is bigint'],
  ['order: Missing', '"order" has a type that cannot be found'],
])('%s fails at start-up with its file, line and parameter, unless it is left out', async (parameter, message) => {
  const files = { 'shop.ts': `export function fine() {}\nexport function bad(\n  ${parameter}) {}` };
  await expect(serve(files)).rejects.toThrow(`shop.ts:3: in bad, the parameter ${message}`);
  const client = await serve(files, { pick: ['fine'], rename: { fine: 'ok' }, describe: { fine: 'Fine.' } });
  expect((await client.listTools()).tools).toMatchObject([{ name: 'ok', description: 'Fine.' }]);
  await expect(serve(files, { pick: ['fines'] })).rejects.toThrow('Did you mean "fine"?');
});

test('the orders module is served and built as it is', async () => {
  const orders = join(ROOT, 'examples/orders/orders.ts');
  const cwd = folderWith();
  await tsugite(['build', '--functions', orders], { cwd });
  const params = { name: 'addOrder', arguments: { customer: '山', product: 'Tray', quantity: 2, price: 4500 } };
  for (const server of [stdioServer(orders, { args: ['--functions'] }), stdioServer(join(cwd, 'dist/orders.cjs'))]) {
    expect((await server.request('tools/list')).result.tools).toHaveLength(5);
    expect((await server.request('tools/call', params)).result.structuredContent).toMatchObject({
      id: 1049,
      total: 9000,
    });
  }
});

test("a server shares the module's state, notices a changed import, and is built with its schemas", async () => {
  const folder = folderWith({
    'types.ts': `export type Kind = 'a';`,
    'kinds.ts': `import type { Kind } from './types';\nexport const seen: Kind[] = [];\nexport function see(kind: Kind) { return seen.push(kind); }`,
    'server.ts': `import { fromFunctions } from 'tsugite/sources';\nimport { seen } from './kinds.ts';\nseen.push('a');\nexport default await fromFunctions('./kinds.ts');`,
  });
  const see = (file) => tsugite(['call', join(folder, file), 'see', 'kind=b']);
  expect((await see('server.ts')).code).toBe(1);
  writeFileSync(join(folder, 'types.ts'), `export type Kind = 'a' | 'b';`);
  expect((await see('server.ts')).stdout).toBe('2\n');
  await tsugite(['build', 'server.ts'], { cwd: folder });
  for (const name of ['kinds.ts', 'types.ts', 'node_modules']) rmSync(join(folder, name), { recursive: true });
  expect((await see('dist/server.cjs')).stdout).toBe('2\n');
});

test('a relative path starts at the calling file, and a missing compiler is named', async () => {
  expect(
    (await (await clientOf(await fromFunctions('../../examples/orders/orders.ts'))).listTools()).tools,
  ).toHaveLength(5);
  const cwd = folderWith({ 'package.json': '{}', 'a.ts': 'export function a() {}' });
  await installPacked(cwd);
  expect((await run(join(cwd, 'node_modules/.bin/tsugite'), ['run', '--functions', 'a.ts'], { cwd })).stderr).toContain(
    'npm install ts-morph',
  );
}, 120_000);
