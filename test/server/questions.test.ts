import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { until } from '../support/processes.js';
import { callOnce, clientOf, events, listening, MODERN, newServer, nextMessage, rawClient } from '../support/wire.js';

const FORMS = { elicitation: {} };
const YES = { action: 'accept', content: {} };

describe.each(['2025-06-18', '2025-11-25', MODERN])('in %s', (protocol) => {
  const asking = (handler, options) => callOnce({}, (_, ctx) => handler(ctx), {}, { protocol, ...options });

  test('code and middleware before a question run once', async () => {
    const server = newServer();
    const steps = [];
    server.use((ctx, next) => {
      if (ctx.name) steps.push('middleware');
      return next();
    });
    server.tool('t', {}, async (_, { confirm, signal }) => {
      steps.push('before');
      steps.push(await confirm('One?'), await confirm('Two?'), signal.aborted);
    });
    await (await clientOf(server, { protocol, answer: ({ message }) => message === 'One?' })).call('t');
    expect(steps).toEqual(['middleware', 'before', true, false, false]);
  });

  test('an invalid answer is asked again with the reason, and a refusal is final', async () => {
    const answers = [{ age: 200 }, { age: '30' }, false];
    const messages = [];
    const age = z.object({ age: z.int().max(150) });
    const answer = ({ message }) => messages.push(message) && answers.shift();
    const result = await asking(
      async (ctx) => ({ first: await ctx.ask('Age?', age), refused: (await ctx.ask('Again?', age)) === undefined }),
      { answer },
    );
    expect(result.structuredContent).toEqual({ first: { age: 30 }, refused: true });
    expect(messages).toEqual(['Age?', expect.stringMatching(/^Age\?.*at most 150/s), 'Again?']);
  });

  test('answers that stay invalid end the call', async () => {
    let asked = 0;
    const result = await asking((ctx) => ctx.ask('Age?', z.object({ age: z.int() })), {
      answer: () => ({ age: `no ${++asked}` }),
    });
    expect([result.isError, asked]).toEqual([true, 5]);
  });

  test('sampling and roots are plain awaits', async () => {
    const options = { sample: ({ messages }) => `Re: ${messages[0].content.text}`, roots: [{ uri: 'file:///a' }] };
    const result = await asking(async (ctx) => [(await ctx.sample('Hi')).text, (await ctx.roots())[0].uri], options);
    expect(result.structuredContent).toEqual({ result: ['Re: Hi', 'file:///a'] });
  });

  test('a client that cannot ask fails the call, and is never taken for a yes', async () => {
    let went = false;
    const call = asking(async (ctx) => {
      await ctx.confirm('Sure?');
      went = true;
    });
    if (protocol === MODERN) await expect(call).rejects.toMatchObject({ code: -32021 });
    else expect(await call).toMatchObject({ isError: true, text: expect.stringContaining('ask the user') });
    expect(went).toBe(false);
  });

  test('prompts and resources can ask', async () => {
    const server = newServer();
    server.prompt('p', {}, async (_, ctx) => `${await ctx.confirm('?')}`);
    server.resource('a://b', {}, async (_, ctx) => `${await ctx.confirm('?')}`);
    const client = await clientOf(server, { protocol, answer: () => true });
    expect((await client.getPrompt({ name: 'p' })).messages[0].content.text).toBe('true');
    expect((await client.readResource({ uri: 'a://b' })).contents[0].text).toBe('true');
  });

  test('a form holds only what the revision defines', async () => {
    let sent: unknown;
    const schema = z.object({
      id: z.uuid().nullable(),
      size: z.union([z.literal(1).meta({ title: 'One' }), z.literal(2).meta({ title: 'Two' })]),
      n: z.number().default(3),
    });
    const answer = (question) => {
      sent = question.schema.properties;
      return { id: crypto.randomUUID(), size: '2' };
    };
    expect((await asking((ctx) => ctx.ask('?', schema), { answer })).structuredContent).toMatchObject({
      size: 2,
      n: 3,
    });
    expect(sent).toEqual(
      protocol === '2025-06-18'
        ? {
            id: { type: 'string' },
            size: { type: 'string', enum: ['1', '2'], enumNames: ['One', 'Two'] },
            n: { type: 'number' },
          }
        : {
            id: { type: 'string' },
            size: {
              type: 'string',
              oneOf: [
                { const: '1', title: 'One' },
                { const: '2', title: 'Two' },
              ],
            },
            n: { type: 'number', default: 3 },
          },
    );
    expect((await asking((ctx) => ctx.ask('?', z.object({ home: z.object({}) })), { answer })).text).toContain(
      '"home"',
    );
  });

  test('visit sends the user to a page where the revision has that', async () => {
    const result = await asking((ctx) => ctx.visit('Sign in', 'https://example.com/in'), {
      answer: ({ url }) => url === 'https://example.com/in',
    });
    expect(result.text).toMatch(protocol === '2025-06-18' ? 'cannot' : /^true$/);
  });
});

describe('a requestState', () => {
  async function suspended(handler, options?) {
    const server = newServer(options);
    for (const name of ['t', 'other']) server.tool(name, { input: { type: 'object' } }, handler);
    const raw = await rawClient(await listening(server), MODERN, { ...FORMS, roots: {} });
    const call = (params) => raw.request('tools/call', { name: 't', arguments: { a: 1, b: [2] }, ...params });
    const { result } = await call();
    const retry = (params) =>
      call({
        requestState: result.requestState,
        inputResponses: { [Object.keys(result.inputRequests)[0]]: YES },
        ...params,
      });
    return { call, retry, result };
  }

  test('is bound to its tool and arguments, and works once', async () => {
    let ran = 0;
    const { retry } = await suspended(async (args, ctx) => {
      args.b.push('changed by the handler');
      return (await ctx.confirm('?')) && ++ran;
    });
    expect((await retry({ arguments: { a: 2, b: [2] } })).error.code).toBe(-32602);
    expect((await retry({ name: 'other' })).error.code).toBe(-32602);
    const both = await Promise.all([retry({ arguments: { b: [2], a: 1 } }), retry()]);
    expect(both.map(({ error }) => error?.code).sort()).toEqual([-32602, undefined]);
    expect((await retry()).error.message).toContain('Call again');
    expect(ran).toBe(1);
  });

  test('expires, which aborts the handler and frees its place', async () => {
    let outcome: unknown;
    const limits = { questionMs: 300, waitingCalls: 1 };
    const { call, retry } = await suspended(
      (_, ctx) =>
        ctx.confirm('?').catch((error) => {
          outcome = [ctx.signal.aborted, error.message];
          throw error;
        }),
      { limits },
    );
    expect((await call()).result.content[0].text).toContain('limits.waitingCalls');
    await until(() => outcome[0]);
    expect(outcome[1]).toContain('No answer came');
    expect((await retry()).error.code).toBe(-32602);
    expect((await call()).result.resultType).toBe('input_required');
  });

  test('carries questions awaited together, and only the unanswered come again', async () => {
    const later = async (ctx) => {
      await null;
      return ctx.roots({ key: 'roots' });
    };
    const { call, retry, result } = await suspended((_, ctx) => Promise.all([ctx.confirm('?'), later(ctx)]));
    expect(Object.keys(result.inputRequests)).toHaveLength(2);
    const second = (await retry()).result;
    expect(Object.keys(second.inputRequests)).toEqual(['roots']);
    const last = await call({ requestState: second.requestState, inputResponses: { roots: { roots: [] } } });
    expect(last.result.structuredContent).toEqual({ result: [true, []] });
  });

  test('is needed to confirm: an answer sent ahead is ignored', async () => {
    const { call, retry, result } = await suspended(async (_, ctx) => [
      await ctx.confirm('One?'),
      await ctx.confirm('Two?'),
    ]);
    const inputResponses = { 'question-1': YES, 'question-2': YES };
    expect(Object.keys(result.inputRequests)).toEqual(['question-1']);
    expect((await call({ inputResponses })).result.inputRequests['question-1'].params.message).toBe('One?');
    expect((await retry({ inputResponses })).result.inputRequests['question-2'].params.message).toBe('Two?');
  });

  test('collects the result of a handler that stopped waiting', async () => {
    let giveUp: (text: string) => void;
    const patience = new Promise((resolve) => {
      giveUp = resolve;
    });
    const { retry } = await suspended((_, ctx) => Promise.race([ctx.confirm('?'), patience]));
    giveUp('gave up');
    expect((await retry()).result.content[0].text).toBe('gave up');
  });
});

describe('a 2025 question over HTTP', () => {
  async function asked(options?) {
    const server = newServer(options);
    const signals = [];
    server.tool('t', {}, (_, ctx) => signals.push(ctx.signal) && ctx.confirm('?'));
    const url = await listening(server);
    const raw = await rawClient(url, '2025-06-18', FORMS);
    const stream = events(await raw.post('tools/call', { name: 't' }));
    return { url, raw, stream, signals, question: (await nextMessage(stream)).message };
  }

  test('cannot be answered from another session', async () => {
    const { url, raw, stream, question } = await asked();
    await (await rawClient(url, '2025-06-18', FORMS)).postMessage({ id: question.id, result: YES });
    await raw.postMessage({ id: question.id, result: { action: 'decline' } });
    expect((await nextMessage(stream)).message.result.content[0].text).toBe('false');
  });

  test("fails the call on the host's error", async () => {
    const { raw, stream, question } = await asked();
    await raw.postMessage({ id: question.id, error: { code: -1, message: 'No window' } });
    expect((await nextMessage(stream)).message.result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('No window') }],
    });
  });

  test('is withdrawn when it expires', async () => {
    const { stream, question, signals } = await asked({ limits: { questionMs: 50 } });
    expect((await nextMessage(stream)).message).toMatchObject({
      method: 'notifications/cancelled',
      params: { requestId: question.id },
    });
    expect((await nextMessage(stream)).message.result.isError).toBe(true);
    expect(signals[0].aborted).toBe(true);
  });

  test('is withdrawn when its call is cancelled', async () => {
    const { raw, stream, question } = await asked();
    await raw.postMessage({ method: 'notifications/cancelled', params: { requestId: 1 } });
    expect((await nextMessage(stream)).message).toMatchObject({
      method: 'notifications/cancelled',
      params: { requestId: question.id },
    });
    expect(await nextMessage(stream)).toBeUndefined();
  });
});
