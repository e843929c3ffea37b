// Checked by `npm run typecheck`: each marked line must fail to compile, and the rest must pass.

import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { type Context, defineExtension, type JsonSchema, McpServer, type Middleware, type Schema } from 'tsugite';
import { otel } from 'tsugite/otel';
import { fromSkills, withSearch } from 'tsugite/sources';
import * as v from 'valibot';
import * as z from 'zod';

interface Vars {
  user: string;
}

const plain = new McpServer({ name: 'plain' });
const typed = new McpServer<Vars>({ name: 'typed' });

// An input describes an object.
// @ts-expect-error: fields with no object around them
plain.tool('a', { input: { a: z.number() } }, () => {});
// @ts-expect-error: the same, where a field is named like a keyword
plain.tool('a', { input: { name: z.string(), description: z.string() } }, () => {});
// @ts-expect-error: no object
plain.tool('a', { input: z.string() }, () => {});
// @ts-expect-error: no object
plain.prompt('a', { input: z.array(z.object({})) }, () => '');
plain.tool(
  'a',
  { input: z.union([z.object({ a: z.number() }), z.object({ b: z.number() })]) },
  (args) => 'a' in args && args.a.toFixed(),
);
plain.tool('a', { input: z.object({ a: z.number() }).transform(({ a }) => a) }, (a) => a.toFixed());
plain.tool('a', { input: z.record(z.string(), z.number()) }, ({ a }) => a?.toFixed());
plain.tool('a', { input: z.toJSONSchema(z.object({})) }, () => {});
plain.tool('a', { input: JSON.parse('{}') }, () => {});
plain.tool('a', { input: {} }, () => {});
plain.tool('a', { input: z.preprocess((value) => value, z.object({})) }, () => {});
plain.tool('a', { input: type({ a: 'number' }) }, ({ a }) => a.toFixed());
plain.tool('a', { input: toStandardJsonSchema(v.object({ a: v.number() })) }, ({ a }) => a.toFixed());
// @ts-expect-error: no object
plain.tool('a', { input: type('string') }, () => {});
export const addAny = (input: Schema, json: JsonSchema) => [
  plain.tool('a', { input }, () => {}),
  plain.tool('a', { input: json }, () => {}),
];
export const addGeneric = <Input extends z.ZodObject>(input: Input) => plain.tool('a', { input }, () => {});
export const addAnyZod = <Input extends z.ZodType>(input: Input) => plain.tool('a', { input }, () => {});
export const addAnySchema = <Input extends Schema>(input: Input) => plain.prompt('a', { input }, () => '');
export const addShape = <Shape extends z.ZodRawShape>(shape: Shape) =>
  plain.tool('a', { input: z.object(shape) }, () => {});
export const addOf = <Value>(input: z.ZodType<Value>) => plain.tool('a', { input }, (value) => value satisfies Value);

// Middleware is typed by method.
plain.use((ctx, next) => {
  // @ts-expect-error: no such method
  if (ctx.method === 'tool/call') return undefined;
  if (ctx.method === 'tools/call') ctx.params.name.toUpperCase();
  if (ctx.method === 'tasks/get') ctx.params.taskId.toUpperCase();
  return next();
});
plain.use('tools/list', async (_, next) => (await next()).tools.map(({ name }) => name.length));
plain.use(['tools/call', 'prompts/get'], (ctx) => ctx.params.name.length + ctx.name.length);
plain.use('skills/list', async (_, next) => (await next()).skills[0]?.frontmatter.name.length);
// @ts-expect-error: no such method
plain.use('tool/call', () => {});
// @ts-expect-error: not a field of this result
plain.use('tools/call', async (_, next) => (await next()).tools.length);

// What is written for any server fits a typed one.
const logging: Middleware = (_, next) => next();
const helper = (ctx: Context) => ctx.request?.url.searchParams.get('a') ?? ctx.request?.headers.get('a');
typed
  .use(logging)
  .use('tools/call', logging)
  .use(otel())
  .use((ctx) => ctx.var.user.length + String(helper(ctx)));
typed.tool('a', {}, (_, ctx) => helper({ ...ctx }));
const needsUser: Middleware<Vars> = (ctx) => ctx.var.user;
// @ts-expect-error: it has no user
plain.use(needsUser);

// A mounted server gets the values that it needs.
// @ts-expect-error: it has no user
plain.mount(typed);
// @ts-expect-error: nor behind a search
plain.mount(withSearch(typed));
// @ts-expect-error: its user is of another type
new McpServer<{ user: number }>({ name: 'a' }).mount(typed);
new McpServer<Vars & { more: number }>({ name: 'a' }).mount(typed);
typed.mount(plain);
typed.mount(withSearch(typed));
typed.mount(fromSkills('./skills'));
plain.mount(new McpServer<Vars, 'user'>({ name: 'sets its own' }));
plain.mount(new McpServer<Partial<Vars>>({ name: 'does without' }));

// An extension's methods are typed by their inputs.
declare module 'tsugite' {
  interface ToolOptions {
    retries?: number;
  }
  interface Context {
    tenant: string;
  }
}

typed.extend({
  id: 'com.example/audit',
  methods: {
    'audit/recent': {
      input: z.object({ limit: z.int() }),
      run: ({ limit }, ctx) => ({ a: limit.toFixed() + ctx.var.user.length }),
    },
    // @ts-expect-error: no such parameter
    'audit/wrong': { input: z.object({ limit: z.int() }), run: ({ limt }) => limt },
    'audit/raw': { run: (params) => ({ a: params.anything }) },
  },
});
const apart = defineExtension({
  id: 'com.example/apart',
  methods: { 'a/b': { input: z.object({ a: z.string() }), run: ({ a }) => ({ n: a.length }) } },
  wrap(tool, companions) {
    companions.tool(`${tool.name}_help`, {}, { run: () => 'Help.' });
  },
});
typed.extend(apart).tool('a', { retries: 2, task: true, replay: false }, (_, ctx) => ctx.tenant.length);
// @ts-expect-error: not a number
typed.tool('a', { retries: 'two' }, () => {});
new McpServer({ name: 'a', limits: { runningTasks: 1 } }).onClose(async () => {});
