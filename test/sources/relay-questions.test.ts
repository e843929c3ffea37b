import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { abandon, caller, cancellations, LEGACY, relayed, signalled, user } from '../support/relay.js';
import { clientOf, listening, MODERN, newServer, rawClient, retryOf, withToken } from '../support/wire.js';

const NEVER = new Promise(() => {});

describe.each([
  ['API keys, and a program', [], true, MODERN],
  ['API keys, and an HTTP server that asks on its GET stream', ['--http'], true, LEGACY],
  ['2025 sessions, and a program', [], false, LEGACY],
])('with %s', (_, flags, keys, protocol) => {
  async function twoCallers(ready?) {
    const old = await relayed({}, ...flags);
    const cancelled = cancellations(old.server);
    const url = await (keys ? old.serveWithKeys() : old.serve());
    const ann = await caller(url, { subject: keys && 'ann', protocol, ready });
    return { old, cancelled, ann, bob: await caller(url, { subject: keys && 'bob', protocol }) };
  }

  test("a cancelled call's late question is refused, and the other caller gets only their own", async () => {
    const { old, cancelled, ann, bob } = await twoCallers();
    await abandon(old, ann, 'ask', { who: 'ann', gate: 'late' });
    await cancelled('ann');
    const asking = bob.call('ask', { who: 'bob', gate: 'go' });
    await old.noted('began bob');
    old.open('late');
    await old.noted('asked ann');
    old.open('go');
    expect(await asking).toBe('yes to bob');
    await old.noted('refused ann');
    expect([ann.seen, bob.seen]).toEqual([[], ['bob']]);
  });

  test('a dialog that is left open holds up nobody else', async () => {
    const { ann, bob } = await twoCallers(NEVER);
    ann.call('ask', { who: 'ann' }).catch(() => {});
    await until(() => ann.seen.length > 0);
    expect(await bob.call('ask', { who: 'bob' })).toBe('yes to bob');
    expect([ann.seen, bob.seen]).toEqual([['ann'], ['bob']]);
  });

  test("a question that follows its call's reply is refused, though another caller's call is running", async () => {
    const { old, ann, bob } = await twoCallers();
    await ann.call('ask_after_reply', { who: 'ann' });
    const waiting = bob.call('wait', { who: 'bob', gate: 'go' });
    await old.noted('began bob');
    old.open('later');
    await old.noted('refused ann');
    old.open('go');
    expect([await waiting, ann.seen, bob.seen]).toEqual(['waited', [], []]);
  });
});

test.each([
  ['with API keys', ['ann', 'bob']],
  ['without any identity', []],
])('%s, nobody sees the question of a cancelled call that works for 6 s first', async (_, subjects) => {
  const old = await relayed();
  const cancelled = cancellations(old.server);
  const url = await (subjects.length > 0 ? old.serveWithKeys() : old.serve());
  const [one, other] = [await caller(url, { subject: subjects[0] }), await caller(url, { subject: subjects[1] })];
  await abandon(old, one, 'work_then_ask', { who: 'first' });
  await cancelled('first');
  const waiting = other.call('wait', { who: 'second', gate: 'go' });
  await old.noted('asked first');
  old.open('go');
  expect([await waiting, one.seen, other.seen]).toEqual(['waited', [], []]);
  await old.noted('refused first');
  expect([await other.call('ask', { who: 'third' }), other.seen]).toEqual(['yes to third', ['third']]);
});

test("three calls of one caller each get their own question, and end with that one's answer", async () => {
  const old = await relayed();
  const url = await old.serveWithKeys();
  const { request } = await rawClient(url, MODERN, { elicitation: {} }, withToken('ann-0123456789abcdef'));
  const calls = [];
  for (const who of ['one', 'two', 'three']) {
    const params = { name: 'ask', arguments: { who, gate: who } };
    calls.push({ who, params, reply: request('tools/call', params) });
    await old.noted(`began ${who}`);
  }
  for (const { who, reply } of calls) {
    old.open(who);
    expect(Object.values((await reply).result.inputRequests).map(({ params }) => params.message)).toEqual([who]);
  }
  for (const { who, params, reply } of calls.reverse()) {
    const retry = retryOf(params, (await reply).result, { action: 'accept', content: { name: `for ${who}` } });
    expect((await request('tools/call', retry)).result.content[0].text).toBe(`for ${who}`);
  }
});

describe.each([LEGACY, MODERN])('for a local user on %s', (protocol) => {
  async function local(ready?) {
    const old = await relayed();
    const { seen, answer } = user(ready);
    return { old, seen, client: await clientOf(old.server, { protocol, answer }) };
  }

  test('a question outlasts the call that it was put on', async () => {
    const { fired, fire } = signalled();
    const { old, seen, client } = await local(fired);
    const waiting = client.call('wait', { who: 'first', gate: 'go' });
    const asking = client.call('ask', { who: 'second' });
    await until(() => seen.length > 0);
    old.open('go');
    await old.noted('ended first');
    await client.call('id');
    fire();
    expect([(await waiting).text, (await asking).text, seen]).toEqual(['waited', 'yes to second', ['second']]);
  });

  test('a cancellation is passed on at once, and the process is kept and can still ask', async () => {
    const { old, client } = await local();
    await abandon(old, client, 'wait', { who: 'cancelled', gate: 'never' });
    await old.noted('told cancelled');
    expect([(await client.call('ask', { who: 'next' })).text, old.pids().length]).toEqual(['yes to next', 1]);
  });
});

test('a question moves to another call when the one that it was put on is cancelled and ends', async () => {
  const old = await relayed();
  const { fired, fire } = signalled();
  const { seen, answer } = user(fired);
  const client = await clientOf(old.server, { protocol: LEGACY, answer });
  const controller = new AbortController();
  client.call('wait', { who: 'first', gate: 'go' }, { signal: controller.signal }).catch(() => {});
  const asking = client.call('ask', { who: 'second' });
  await until(() => seen.length > 0);
  controller.abort();
  old.open('go');
  await old.noted('ended first');
  fire();
  expect([(await asking).text, seen]).toEqual(['yes to second', ['second', 'second']]);
});

describe('anonymous calls', () => {
  test('never get the question of one that was cancelled, after which the process is renewed', async () => {
    const old = await relayed({}, '--lock');
    const other = await caller(await old.serve());
    await abandon(old, other, 'ask', { who: 'cancelled', gate: 'late' });
    await old.noted('told cancelled');
    const waiting = other.call('wait', { who: 'later', gate: 'go' });
    await old.noted('began later');
    old.open('late');
    await old.noted('refused cancelled');
    old.open('go');
    expect([await waiting, await other.call('ask', { who: 'next' })]).toEqual(['waited', 'yes to next']);
    expect([other.seen, Number(await other.call('id'))]).toEqual([['next'], old.pids()[1]]);
  });

  test('keep the process after a dialog that nobody answered', async () => {
    const old = await relayed();
    const outer = newServer({ limits: { questionMs: 100 } });
    outer.mount(old.server);
    const url = await listening(outer);
    await (await rawClient(url, MODERN, { elicitation: {} })).request('tools/call', {
      name: 'ask',
      arguments: { who: 'gone' },
    });
    await old.noted('refused gone');
    const next = await caller(url);
    // The server replies in order, so after this its reply to the first call has arrived too.
    await next.call('id');
    expect([await next.call('ask', { who: 'next' }), old.pids().length]).toEqual(['yes to next', 1]);
  });

  test('never get the question of a call beside them that has replied without waiting for its answer', async () => {
    const old = await relayed();
    const url = await old.serve();
    const [one, other] = [await caller(url), await caller(url)];
    const waiting = one.call('wait', { who: 'one', gate: 'go' });
    await old.noted('began one');
    await other.call('ask_and_leave', { who: 'other' });
    await old.noted('refused other');
    old.open('go');
    expect([await waiting, one.seen, await other.call('ask', { who: 'alone' })]).toEqual([
      'waited',
      [],
      'yes to alone',
    ]);
  });

  test("go on beside an open dialog, where a question is refused as it may be that call's second", async () => {
    const old = await relayed();
    const url = await old.serve();
    const { fired, fire } = signalled();
    const [one, other] = [await caller(url, { ready: fired }), await caller(url)];
    const asking = one.call('ask', { who: 'one' });
    await until(() => one.seen.length > 0);
    expect(await other.call('count')).toBe('1');
    expect(await other.call('ask', { who: 'other' })).toContain('may be for another caller');
    fire();
    expect([await asking, one.seen, other.seen]).toEqual(['yes to one', ['one'], []]);
  });

  test("each get their question from an HTTP server that asks on the call's own stream", async () => {
    const old = await relayed({}, '--http');
    const url = await old.serve();
    const [one, other] = [await caller(url, { ready: NEVER }), await caller(url)];
    one.call('ask', { who: 'one', onStream: true }).catch(() => {});
    await until(() => one.seen.length > 0);
    expect([await other.call('ask', { who: 'other', onStream: true }), one.seen]).toEqual(['yes to other', ['one']]);
  });
});
