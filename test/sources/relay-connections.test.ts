import { join } from 'node:path';
import { fromServer } from 'tsugite/sources';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BIN, folderWith, start, until, urlOf } from '../support/processes.js';
import { caller, isAlive, LEGACY, olderServer, relayed, user } from '../support/relay.js';
import { clientOf } from '../support/wire.js';

async function withKeys(options?, ...flags) {
  const old = await relayed(options, ...flags);
  const url = await old.serveWithKeys();
  const [ann, bob, cy] = await Promise.all(
    ['ann', 'bob', 'cy'].map((subject) => caller(url, { subject, protocol: LEGACY })),
  );
  return { old, url, ann, bob, cy };
}

const countsOf = async (calls) => (await Promise.all(calls)).map(Number).sort((a, b) => a - b);
const upTo = (length) => Array.from({ length }, (_, at) => at + 1);

describe('who shares state', () => {
  test.each([[[]], [['--http']]])('each subject has their own, from any of their clients %j', async (flags) => {
    const { url, ann, bob } = await withKeys({}, ...flags);
    const annAgain = await caller(url, { subject: 'ann', askable: false });
    expect([await ann.call('count'), await bob.call('count'), await annAgain.call('count')]).toEqual(['1', '1', '2']);
  });

  test('the local user has one process for all their calls, and anonymous callers another', async () => {
    const old = await relayed();
    const client = await clientOf(old.server, { answer: user().answer });
    expect(await countsOf(upTo(16).map(async () => (await client.call('count')).text))).toEqual(upTo(16));
    expect(old.pids()).toHaveLength(1);
    expect(await (await caller(await old.serve())).call('count')).toBe('1');
  });

  test('anonymous calls, and sessions that cannot be asked, all reach one process', async () => {
    const old = await relayed();
    const url = await old.serve();
    const callers = await Promise.all(
      [{}, { askable: false }, { askable: false, protocol: LEGACY }].map((options) => caller(url, options)),
    );
    expect(await countsOf(upTo(16).map((n) => callers[n % 3].call('count')))).toEqual(upTo(16));
    expect(old.pids()).toHaveLength(1);
  });

  test('a 2026-07-28 server has one connection for all', async () => {
    const source = `import { McpServer } from 'tsugite';
      const server = new McpServer({ name: 'new' });
      server.tool('id', {}, () => process.pid);
      export default server;`;
    const args = [BIN, 'run', join(folderWith({ 'server.mjs': source }), 'server.mjs')];
    const server = await fromServer({ command: process.execPath, args });
    onTestFinished(server.close);
    const idOf = async (subject) => (await (await clientOf(server, { auth: { subject } })).call('id')).text;
    expect(await idOf('ann')).toMatch(/^\d+$/);
    expect(await idOf('ann')).toBe(await idOf('bob'));
  });
});

describe('a server that cannot run twice', () => {
  test('gives an error that names the option', async () => {
    const { ann } = await withKeys({}, '--lock');
    expect(await ann.call('count')).toContain('shared: true');
  });

  test('serves all with shared: true', async () => {
    const { old, ann, bob } = await withKeys({ shared: true }, '--lock');
    expect([await ann.call('count'), await bob.call('count')]).toEqual(['1', '2']);
    expect([await bob.call('ask', { who: 'bob' }), old.pids().length]).toEqual(['yes to bob', 1]);
  });

  test('serves sessions on the common connection', async () => {
    const old = await relayed({}, '--lock');
    const session = await caller(await old.serve(), { protocol: LEGACY });
    expect([await session.call('count'), await session.call('ask', { who: 'x' })]).toEqual(['1', 'yes to x']);
    expect(old.pids()).toHaveLength(2);
  });
});

describe('bounds', () => {
  test('a caller is refused while all connections are busy, and otherwise takes the idlest', async () => {
    const { old, ann, bob, cy } = await withKeys({ connections: 2 });
    const [annPid, bobPid] = [Number(await ann.call('id')), Number(await bob.call('id'))];
    const waiting = [ann.call('wait', { who: 'ann', gate: 'ann' }), bob.call('wait', { who: 'bob', gate: 'bob' })];
    await Promise.all([old.noted('began ann'), old.noted('began bob')]);
    expect(await cy.call('count')).toContain('All 2 connections to the other server are busy');
    old.open('bob');
    await waiting[1];
    expect([await cy.call('count'), isAlive(annPid), isAlive(bobPid)]).toEqual(['1', true, false]);
    old.open('ann');
    expect(await waiting[0]).toBe('waited');
  });

  test('minted sessions take half at most, end nobody, and are all served', async () => {
    const old = await relayed({ connections: 4 });
    const url = await old.serve();
    const sessions = await Promise.all(upTo(6).map(() => caller(url, { protocol: LEGACY })));
    const pids = [];
    for (const session of sessions) pids.push(Number(await session.call('id')));
    const [common, first, second] = old.pids();
    expect(pids).toEqual([first, second, common, common, common, common]);
    expect(await sessions[5].call('ask', { who: 'last' })).toBe('yes to last');
    const ann = await caller(await old.serveWithKeys(), { subject: 'ann' });
    expect([await ann.call('count'), Number(await sessions[0].call('id'))]).toEqual(['1', first]);
  });

  test('an idle connection ends, and a busy one does not', async () => {
    const { old, ann, bob } = await withKeys({ idleMs: 50 });
    const waiting = bob.call('wait', { who: 'bob', gate: 'go' });
    await old.noted('began bob');
    const pid = Number(await ann.call('id'));
    await until(() => !isAlive(pid));
    old.open('go');
    expect([await waiting, await ann.call('count')]).toEqual(['waited', '1']);
  });

  test("a crash of one caller's process touches no other", async () => {
    const { old, ann, bob } = await withKeys();
    await bob.call('count');
    const waiting = bob.call('wait', { who: 'bob', gate: 'go' });
    await old.noted('began bob');
    expect(await ann.call('crash')).toContain('was not repeated');
    old.open('go');
    expect([await waiting, await bob.call('count'), await ann.call('count')]).toEqual(['waited', '2', '1']);
  });

  test('close() ends every process, also one that never finishes starting', async () => {
    const { old, ann, bob, cy } = await withKeys();
    await ann.call('id');
    old.open('mute');
    const starting = bob.call('id');
    await until(() => old.pids().length === 3);
    await old.server.close();
    for (const text of [await starting, await cy.call('id')]) expect(text).toContain('has been closed');
    expect(old.pids().map(isAlive)).toEqual([false, false, false]);
  });

  test('close() ends every HTTP session', async () => {
    const { old, ann, bob } = await withKeys({}, '--http');
    await Promise.all([ann.call('id'), bob.call('id')]);
    await old.server.close();
    expect(old.journal().filter((line) => line.startsWith('deleted'))).toHaveLength(3);
  });

  test.skipIf(process.platform === 'win32')('the end of the proxy ends every process', async () => {
    const { program, pids } = olderServer('--linger');
    const args = [BIN, 'proxy', '--http', '0', '--', program.command, ...program.args];
    const proxy = start(process.execPath, args, { env: program.env });
    await (await caller(await urlOf(proxy), { protocol: LEGACY })).call('id');
    proxy.child.kill();
    // They hold its stderr, which closes with the last of them.
    await proxy.exited;
    expect(pids()).toHaveLength(2);
  });

  test.each([{ connections: 0 }, { idleMs: '1' }, { shared: 'yes' }])('%j is refused', async (options) => {
    await expect(fromServer({ command: 'x' }, options)).rejects.toThrow(`${Object.keys(options)[0]} must be`);
  });
});

describe("what a caller's process says", () => {
  test('log messages, progress and completions reach that caller alone', async () => {
    const { old, ann, bob } = await withKeys();
    const heard = { ann: [], bob: [] };
    const calls = Object.entries({ ann, bob }).map(([who, { client, call }]) => {
      client.setNotificationHandler('notifications/message', ({ params }) => heard[who].push(`log ${params.data}`));
      return call('report', { who }, { onprogress: ({ message }) => heard[who].push(`progress ${message}`) });
    });
    await until(() => heard.ann.length + heard.bob.length === 4);
    old.open('reported');
    await Promise.all(calls);
    expect(heard).toEqual({ ann: ['log ann', 'progress ann'], bob: ['log bob', 'progress bob'] });
    for (const { client, call } of [ann, bob]) {
      const params = { ref: { type: 'ref/prompt', name: 'p' }, argument: { name: 'x', value: '' } };
      expect((await client.complete(params)).completion.values).toEqual([await call('id')]);
    }
  });

  test("a change of its lists shows in that caller's lists alone", async () => {
    const { ann, bob, cy } = await withKeys();
    const locksOf = async ({ client }) =>
      (await client.listTools(undefined, { cacheMode: 'refresh' })).tools
        .map(({ name }) => name)
        .filter((name) => name.startsWith('unlock'));
    await Promise.all([bob.call('id'), ann.call('unlock')]);
    await until(async () => (await locksOf(ann)).includes('unlocked'));
    expect(await Promise.all([ann, bob, cy].map(locksOf))).toEqual([['unlocked'], ['unlock'], ['unlock']]);
    expect(await ann.call('unlocked')).toBe('open');
    await ann.call('crash');
    expect(await locksOf(ann)).toEqual(['unlock']);
  });

  test('a subscription reaches it, whether it started before or after', async () => {
    const { ann, bob } = await withKeys();
    await ann.call('id');
    for (const { client, call } of [ann, bob]) {
      const heard = [];
      client.setNotificationHandler('notifications/resources/updated', ({ params }) => heard.push(params.uri));
      await client.subscribeResource({ uri: 'old://a' });
      await until(async () => (await call('touch')) !== 'false' && heard.includes('old://a'));
    }
  });
});
