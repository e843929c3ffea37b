// Checked by `npm run typecheck`: each marked line must fail to compile, and the rest must pass.
import { McpServer, result } from 'tsugite';
import * as z from 'zod';

const server = new McpServer<{ user: string }>({ name: 'types' });
const input = z.object({ a: z.number(), at: z.date().optional() });
const output = z.object({ n: z.number() });

server.tool('a', { input }, ({ a, at }, ctx) => a.toFixed() + at?.getTime() + ctx.var.user.length);
// @ts-expect-error: no such argument
server.tool('b', { input }, ({ aa }) => aa);
// @ts-expect-error: a tool with no input has no arguments
server.tool('c', {}, ({ a }) => a);
// @ts-expect-error: no such option
server.tool('d', { inputSchema: input }, () => 1);
server.tool('e', { output }, async () => result({ text: 'x', data: { n: 1 } }));
// @ts-expect-error: does not match the output
server.tool('f', { output }, () => ({ n: 'one' }));
server.tool('g', { input: { type: 'object', properties: { a: { type: 'string' } } } }, (args) => args.a);
server.tool('h', {}, async (_, ctx) => (await ctx.ask('?', input))?.a.toFixed());
// @ts-expect-error: no such variable
server.tool('i', {}, (_, ctx) => ctx.var.usr);

server.resource('a://{id}{/rest*}{?q,n}', {}, ({ id, rest, q }) => id.length + rest.join() + q?.length);
// @ts-expect-error: no such variable
server.resource('b://{id}', {}, ({ di }) => di);
// @ts-expect-error: no such variable
server.resource('c://{id}', { complete: { di: () => [] } }, () => '');

server.prompt('p', { input, complete: { a: () => [1] } }, ({ a }) => `${a}`);
// @ts-expect-error: no such argument
server.prompt('q', { input, complete: { b: () => [] } }, () => '');
