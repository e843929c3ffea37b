// The server that the official conformance suite expects, written with the public API alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { audio, type Context, embed, type Handle, image, McpServer, ProtocolError, ToolError } from 'tsugite';
import { fromSkills } from 'tsugite/sources';
import * as z from 'zod';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const WAV = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==';

const server = new McpServer({ name: 'conformance', version: '1.0.0' });

function tool(name: string, handler: (ctx: Context) => unknown): Handle {
  return server.tool(name, { description: `The suite's ${name}.` }, (_, ctx) => handler(ctx));
}

tool('test_simple_text', () => 'This is a simple text response for testing.');
tool('test_image_content', () => image(PNG, 'image/png'));
tool('test_audio_content', () => audio(WAV, 'audio/wav'));
tool('test_embedded_resource', () => embed('test://embedded-resource', 'This is an embedded resource content.'));
tool('test_multiple_content_types', () => [
  'Multiple content types test:',
  image(PNG, 'image/png'),
  embed('test://mixed-content-resource', '{"test":"data","value":123}', { mimeType: 'application/json' }),
]);
tool('test_error_handling', () => {
  throw new ToolError('This tool intentionally returns an error for testing');
});

for (const name of ['test_tool_with_logging', 'test_logging_tool']) {
  tool(name, async ({ log }) => {
    for (const line of ['Tool execution started', 'Tool processing data', 'Tool execution completed']) {
      log('info', line);
      await sleep(50);
    }
    return 'Logged.';
  });
}

tool('test_tool_with_progress', async ({ progress }) => {
  for (const done of [0, 50, 100]) {
    progress(done, 100);
    await sleep(50);
  }
  return 'Done.';
});

// Slow enough for its response to become a stream.
tool('test_reconnection', () => sleep(1300, 'Done.'));

server.tool(
  'test_custom_header',
  {
    description: 'Takes an argument that is repeated in a header.',
    input: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
  },
  ({ region }) => `Region ${region}`,
);

server.tool(
  'json_schema_2020_12_tool',
  {
    description: 'Tool with JSON Schema 2020-12 features',
    input: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: {
        address: {
          $anchor: 'addressDef',
          type: 'object',
          properties: { street: { type: 'string' }, city: { type: 'string' } },
        },
      },
      properties: {
        name: { type: 'string' },
        address: { $ref: '#/$defs/address' },
        contactMethod: { type: 'string', enum: ['phone', 'email'] },
        phone: { type: 'string' },
        email: { type: 'string' },
      },
      allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
      if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
      // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
      then: { required: ['phone'] },
      else: { required: ['email'] },
      additionalProperties: false,
    },
  },
  (contact) => contact,
);

// Questions

server.tool(
  'test_sampling',
  { description: 'Samples.', input: z.object({ prompt: z.string() }) },
  async ({ prompt }, ctx) => {
    return `LLM response: ${(await ctx.sample(prompt)).text}`;
  },
);

server.tool(
  'test_elicitation',
  { description: 'Asks.', input: z.object({ message: z.string() }) },
  async ({ message }, ctx) => {
    return `User response: ${JSON.stringify(await ctx.ask(message, z.object({ username: z.string(), email: z.string() })))}`;
  },
);

tool('test_elicitation_sep1034_defaults', (ctx) =>
  ctx.ask(
    'Check these.',
    z.object({
      name: z.string().default('John Doe'),
      age: z.int().default(30),
      score: z.number().default(95.5),
      status: z.enum(['active', 'inactive', 'pending']).default('active'),
      verified: z.boolean().default(true),
    }),
  ),
);

const options = z.enum(['option1', 'option2', 'option3']);
const titled = z.union([1, 2, 3].map((n) => z.literal(`value${n}`).meta({ title: `Choice ${n}` })));
tool('test_elicitation_sep1330_enums', (ctx) =>
  ctx.ask(
    'Choose.',
    z.object({
      untitledSingle: options,
      titledSingle: titled,
      legacyEnum: z.enum(['opt1', 'opt2', 'opt3']).meta({ enumNames: ['One', 'Two', 'Three'] }),
      untitledMulti: z.array(options),
      titledMulti: z.array(titled),
    }),
  ),
);

const askName = (ctx: Context, key: string) => ctx.ask('What is your name?', z.object({ name: z.string() }), { key });

tool('test_missing_capability', async (ctx) => (await ctx.sample('Hello')).text);
tool('test_streaming_elicitation', (ctx) => ctx.confirm('Go on?'));
tool('test_input_required_result_elicitation', async (ctx) => `Hello, ${(await askName(ctx, 'user_name'))?.name}!`);
tool(
  'test_input_required_result_sampling',
  async (ctx) => (await ctx.sample('What is the capital of France?', { key: 'capital_question' })).text,
);
tool('test_input_required_result_list_roots', (ctx) => ctx.roots({ key: 'client_roots' }));
for (const name of ['test_input_required_result_request_state', 'test_input_required_result_tampered_state']) {
  tool(
    name,
    async (ctx) =>
      `state-ok: ${(await ctx.ask('Please confirm', z.object({ ok: z.boolean() }), { key: 'confirm' }))?.ok}`,
  );
}
tool('test_input_required_result_multiple_inputs', (ctx) =>
  Promise.all([
    askName(ctx, 'user_name'),
    ctx.sample('Generate a greeting', { key: 'greeting' }),
    ctx.roots({ key: 'client_roots' }),
  ]),
);
tool('test_input_required_result_multi_round', async (ctx) => ({
  ...(await askName(ctx, 'step1')),
  ...(await ctx.ask('What is your favorite color?', z.object({ color: z.string() }), { key: 'step2' })),
}));
tool('test_input_required_result_capabilities', (ctx) =>
  Promise.all([ctx.client.can('ask') && askName(ctx, 'user_name'), ctx.client.can('sample') && ctx.sample('Hello')]),
);

// Changes

function flicker(add: () => Handle): () => string {
  return () => {
    // Removed at once, so that instances behind one address keep the same lists.
    add().remove();
    return 'Changed.';
  };
}

tool(
  'test_trigger_tool_change',
  flicker(() => tool('test_added_tool', () => 'Added.')),
);
tool(
  'test_trigger_prompt_change',
  flicker(() => server.prompt('test_added_prompt', { description: 'Added.' }, () => 'Added.')),
);

// Resources

server.resource(
  'test://static-text',
  { name: 'text', description: 'Text.' },
  () => 'This is the content of the static text resource.',
);
server.resource('test://static-binary', { name: 'binary', description: 'An image.', mimeType: 'image/png' }, () =>
  Buffer.from(PNG, 'base64'),
);
server.resource('test://watched-resource', { name: 'watched', description: 'Watched.' }, () => 'Watched.');
server.resource('test://template/{id}/data', { name: 'template', description: 'Data by id.' }, ({ id }) => ({
  id,
  templateTest: true,
  data: `Data for ID: ${id}`,
}));

// Tasks

const seconds = z.object({ seconds: z.number().default(0), label: z.string().optional() });
server.tool(
  'greet',
  { description: 'Greets.', input: z.object({ name: z.string() }) },
  ({ name }) => `Hello, ${name}!`,
);
server.tool('slow_compute', { description: 'Sleeps.', input: seconds, task: true }, async (input, { signal }) => {
  await sleep(input.seconds * 1000, undefined, { signal });
  return `Computed ${input.label ?? 'it'}.`;
});
server.tool('failing_job', { description: 'Fails.', task: { required: true } }, () => {
  throw new ToolError('The job failed.');
});
server.tool('protocol_error_job', { description: 'Breaks.', task: true }, () => {
  throw new ProtocolError(-32603, 'The job broke.');
});
server.tool(
  'confirm_delete',
  { description: 'Asks.', input: z.object({ filename: z.string() }), task: true },
  async (_, ctx) => ((await ctx.confirm('Delete it?')) ? 'Deleted.' : 'Kept.'),
);
server.tool('multi_input', { description: 'Asks twice.', task: true }, (_, ctx) =>
  Promise.all([ctx.confirm('One?'), ctx.confirm('Two?')]),
);
server.tool(
  'test_tool_with_task',
  { description: 'Asks, then works.', task: { required: true, start: 'manual' } },
  async (_, ctx) => {
    const answer = await ctx.ask('What is your name?', z.object({ name: z.string() }), { key: 'user_name' });
    await ctx.startTask();
    return `Hello, ${answer?.name}!`;
  },
);

// Prompts

server.prompt('test_simple_prompt', { description: 'Simple.' }, () => 'This is a simple prompt for testing.');
server.prompt(
  'test_prompt_with_arguments',
  {
    description: 'With arguments.',
    input: z.object({ arg1: z.string(), arg2: z.string() }),
    complete: { arg1: (typed) => ['paris', 'park', 'party'].filter((word) => word.startsWith(typed)) },
  },
  ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
);
server.prompt(
  'test_prompt_with_embedded_resource',
  { description: 'With a resource.', input: z.object({ resourceUri: z.string() }) },
  ({ resourceUri }) => [
    embed(resourceUri, 'Embedded resource content for testing.'),
    'Please process the embedded resource above.',
  ],
);
server.prompt('test_prompt_with_image', { description: 'With an image.' }, () => [
  image(PNG, 'image/png'),
  'Please analyze the image above.',
]);
server.prompt('test_input_required_result_prompt', { description: 'Asks first.' }, async (_, ctx) => {
  const answer = await ctx.ask('What context should the prompt use?', z.object({ context: z.string() }), {
    key: 'user_context',
  });
  return `Use this context: ${answer?.context}`;
});

server.mount(fromSkills('../fixtures/skills'));

export default server;
