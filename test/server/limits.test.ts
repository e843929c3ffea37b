// Each limit in docs/reference.md at its edge. Those of dialogs, programs, state, uploads and the log are tried with their features.
import { join } from 'node:path';
import { App } from 'tsugite/apps';
import { toFetch } from 'tsugite/fetch';
import { fromOpenApi } from 'tsugite/sources';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { mockApi } from '../support/mock.js';
import { folderWith } from '../support/processes.js';
import {
  events,
  MODERN,
  messagesOf,
  newServer,
  nextMessage,
  postText,
  rawClient,
  retryOf,
  TASKS,
} from '../support/wire.js';

const MiB = 2 ** 20;
const OLD = '2025-11-25';
const never = () => new Promise(() => {});
afterEach(() => vi.useRealTimers());

/** A server with one tool, `t`, and default limits. */
async function serving(handler, options = {}, revision = MODERN) {
  const server = newServer();
  server.tool('t', options, handler);
  const fetch = toFetch(server, { secret: 's'.repeat(32) });
  onTestFinished(() => void fetch.close(0));
  const another = (its = revision) => rawClient('http://localhost/mcp', its, TASKS, fetch);
  const raw = await another();
  return { server, raw, another, fetch, call: (more?) => raw.request('tools/call', { name: 't', ...more }) };
}

const failed = (reply) => Boolean(reply.error ?? reply.result.isError);
const anyFails = async (length, { call }) => (await Promise.all(Array.from({ length }, () => call()))).some(failed);
const nested = (levels) => (levels === 0 ? 0 : [nested(levels - 1)]);

/** For each limit: its value, and whether something of a size is refused. */
test.each([
  [
    'a message',
    16 * MiB,
    async (size) => {
      const { raw } = await serving(() => {}, {}, OLD);
      return (
        (await raw.http({ method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"ping"}'.padEnd(size) })).status ===
        413
      );
    },
  ],
  [
    'a reply',
    10 * MiB,
    async (size) => {
      const envelope = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"語"}]}}';
      return failed(await (await serving(() => `語${'x'.repeat(size - Buffer.byteLength(envelope))}`, {}, OLD)).call());
    },
  ],
  [
    'the nesting of a message',
    256,
    async (levels) => failed(await (await serving(() => {})).call({ extra: nested(levels - 2) })),
  ],
  ['the nesting of a result', 256, async (levels) => failed(await (await serving(() => nested(levels))).call())],
  [
    'a batch',
    1000,
    async (length) => {
      const { raw } = await serving(() => {}, {}, '2025-03-26');
      return !(await raw.postMessage(Array.from({ length }, (_, id) => ({ jsonrpc: '2.0', id, method: 'ping' })))).ok;
    },
  ],
  [
    'a URI',
    16_384,
    async (length) => {
      const { server, raw } = await serving(() => {}, {}, OLD);
      server.resource('a://{x}', {}, () => '');
      return failed(await raw.request('resources/read', { uri: 'a://'.padEnd(length, 'x') }));
    },
  ],
  [
    'a subscription',
    1000,
    async (length) => {
      const notifications = { resourceSubscriptions: Array.from({ length }, (_, n) => `a://${n}`) };
      const response = await (await serving(() => {})).raw.post('subscriptions/listen', { notifications });
      return !response.headers.get('content-type').includes('stream');
    },
  ],
  [
    'completion values',
    100,
    async (length) => {
      const { server, raw } = await serving(() => {});
      server.resource('a://{x}', { complete: { x: () => Array(length).fill('v') } }, () => '');
      return (
        await raw.request('completion/complete', {
          ref: { type: 'ref/resource', uri: 'a://{x}' },
          argument: { name: 'x', value: '' },
        })
      ).result.completion.hasMore;
    },
  ],
  ['calls that wait', 1000, async (length) => anyFails(length, await serving((_, ctx) => ctx.confirm('?')))],
  ['running tasks', 1000, async (length) => anyFails(length, await serving(never, { task: true }))],
  [
    'tries at a question',
    5,
    async (tries) => {
      const { call } = await serving((_, ctx) => ctx.ask('?', z.object({ n: z.literal(tries) })));
      let reply = await call();
      for (let n = 1; reply.result.requestState; n++)
        reply = await call(retryOf({}, reply.result, { action: 'accept', content: { n } }));
      return failed(reply);
    },
  ],
  [
    'rounds of a replay',
    100,
    async (rounds) => {
      const ask = async (_, ctx) => {
        for (let n = 0; n < rounds; n++) await ctx.confirm('?');
      };
      const { call } = await serving(ask, { replay: true, annotations: { idempotentHint: true } });
      let reply = await call();
      while (reply.result.requestState) reply = await call(retryOf({}, reply.result));
      return failed(reply);
    },
  ],
  [
    'the objects and arrays in a message',
    1_200_000,
    async (count) => {
      const { raw } = await serving(() => {}, { input: { type: 'object' } }, OLD);
      // The message, its parameters, their arguments and the array are four.
      const reply = await postText(raw, 't', `{"all":[${Array(count - 4).fill('[]')}]}`);
      return reply.id === 1 && failed(reply);
    },
  ],
  [
    'progress reports, with the last of a flood,',
    101,
    async (count) => {
      const { raw } = await serving((_, ctx) => Array.from({ length: count }, (__, n) => ctx.progress(n)).length);
      return (
        (await messagesOf(await raw.post('tools/call', { name: 't', _meta: { progressToken: 1 } }))).length - 1 < count
      );
    },
  ],
  [
    'redirects in an app',
    20,
    async (count) => {
      const app = new App({ name: 'a' }).get('/:n', (c) =>
        c.req.param('n') === '0' ? c.text('') : c.redirect(`/${c.req.param('n') - 1}`),
      );
      return failed(
        await (await serving(() => {}, { app })).call({ name: 't_page', arguments: { path: `/${count}` } }),
      );
    },
  ],
  [
    'a page through a host',
    140_000,
    async (length) => {
      const envelope = '{"status":200,"path":"/","headers":{"content-type":"text/plain"},"text":""}';
      const app = new App({ name: 'a' }).get('/', (c) =>
        c.body('x'.repeat(length - envelope.length), 200, { 'content-type': 'text/plain' }),
      );
      return failed(await (await serving(() => {}, { app })).call({ name: 't_page', arguments: { path: '/' } }));
    },
  ],
  [
    'events kept for resumption',
    1000,
    async (count) => {
      let log: (level, data) => void;
      const { raw } = await serving(
        (_, ctx) => {
          ({ log } = ctx);
          log('info', 'first');
          return never();
        },
        {},
        OLD,
      );
      const stream = events(await raw.post('tools/call', { name: 't' }));
      const { id } = await nextMessage(stream);
      await stream.return();
      for (let n = 0; n < count; n++) log('info', n);
      return Boolean((await nextMessage(events(await raw.http({ headers: { 'last-event-id': id } })))).message.error);
    },
  ],
  [
    'deleted sessions',
    10_000,
    async (count) => {
      const { raw, another } = await serving(() => {}, {}, OLD);
      for (let n = 0; n < count; n++) await (n === 0 ? raw : await another()).http({ method: 'DELETE' });
      return (await raw.post('ping')).ok;
    },
  ],
  [
    'the wait for an answer',
    600_000 - 1,
    async (ms) => {
      vi.useFakeTimers({ shouldAdvanceTime: false });
      const { call } = await serving((_, ctx) => ctx.confirm('?'));
      let first: unknown;
      void call().then(({ result }) => {
        first = result;
      });
      while (!first) await vi.advanceTimersByTimeAsync(0);
      await vi.advanceTimersByTimeAsync(ms);
      return failed(await call(retryOf({}, first)));
    },
  ],
  [
    'the wait of a host without tasks',
    45_000 - 1,
    async (ms) => {
      vi.useFakeTimers();
      const { call } = await serving(
        () => new Promise((resolve) => setTimeout(resolve, ms, 'done')),
        { task: true },
        OLD,
      );
      const reply = call();
      await vi.advanceTimersByTimeAsync(50_000);
      return (await reply).result.content[0].text !== 'done';
    },
  ],
  [
    'the time at shutdown',
    3000,
    async (ms) => {
      vi.useFakeTimers();
      const { call, fetch } = await serving(() => new Promise((resolve) => setTimeout(resolve, ms)));
      const reply = call();
      await vi.advanceTimersByTimeAsync(0);
      void fetch.close();
      await vi.advanceTimersByTimeAsync(4000);
      return failed(await reply);
    },
  ],
  [
    "an operation's schemas",
    50_000,
    async (length) => {
      const paths = {
        '/': { get: { parameters: [{ name: 'p', in: 'query', schema: { allOf: Array(length - 1).fill({}) } }] } },
      };
      const file = join(folderWith({ 'a.json': JSON.stringify({ openapi: '3.1.0', paths }) }), 'a.json');
      return (await fromOpenApi(file, { baseUrl: 'http://localhost' })).skipped.length > 0;
    },
  ],
  [
    "an OpenAPI document's other files",
    10_000,
    async (length) => {
      const names = Array.from({ length }, (_, n) => `${n}.json`);
      const root = JSON.stringify({ openapi: '3.1.0', 'x-parts': names.map(($ref) => ({ $ref })) });
      const file = join(
        folderWith({ ...Object.fromEntries(names.map((name) => [name, '{}'])), 'a.json': root }),
        'a.json',
      );
      return fromOpenApi(file, { baseUrl: 'http://localhost' }).then(
        () => false,
        ({ message }) => message.includes('more than 10000'),
      );
    },
  ],
  [
    'an OpenAPI document from the web',
    128 * MiB,
    async (size) => {
      const { url } = await mockApi((_, response) =>
        response.end(Buffer.alloc(size, ' ').fill('{"openapi":"3.1.0"}', 0, 19)),
      );
      return fromOpenApi(url).then(
        () => false,
        ({ message }) => message.includes('128 MiB'),
      );
    },
  ],
])(
  '%s may reach %i, and no more',
  async (_, limit, isRefused) => {
    expect([await isRefused(limit), await isRefused(limit + 1)]).toEqual([false, true]);
  },
  90_000,
);

test('idle sessions keep their settings up to 10,000, and then the oldest lose them', async () => {
  const { raw, another } = await serving((_, ctx) => ctx.log('debug', 'x'), {}, OLD);
  const quieten = (client) => client.request('logging/setLevel', { level: 'error' });
  const isQuiet = async () => (await messagesOf(await raw.post('tools/call', { name: 't' }))).length === 1;
  await quieten(raw);
  for (let n = 1; n < 10_000; n++) await quieten(await another());
  expect(await isQuiet()).toBe(true);
  // Sessions are swept when their number has grown by a quarter.
  for (let n = 0; n < 2600; n++) await quieten(await another());
  expect(await isQuiet()).toBe(false);
}, 90_000);

test('logs for a client that is not reading are kept up to 16 MiB, and its reply still comes', async () => {
  const { raw } = await serving(
    (_, ctx) => Array.from({ length: 20 }, () => ctx.log('info', 'x'.repeat(MiB))).length,
    {},
    OLD,
  );
  const messages = await messagesOf(await raw.post('tools/call', { name: 't' }));
  expect([messages.length, messages.at(-1).result.content[0].text]).toEqual([17, '20']);
});
