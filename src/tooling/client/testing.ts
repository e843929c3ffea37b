import {
  type CallToolResult,
  Client,
  type ClientCapabilities,
  type CreateMessageRequestParams,
  type CreateMessageResult,
  type ElicitResult,
  type JSONRPCMessage,
  type RequestOptions,
  type Root,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Identity } from '../../auth/caller.js';
import type { Eventually } from '../../base/eventually.js';
import { checkOptions } from '../../base/options.js';
import { REVISION_NAMES, type RevisionName } from '../../protocol/revisions.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { type AnyServer, coreOf } from '../../server/catalogue/core.js';
import { textOf } from '../../server/results/tool-results.js';
import { pinRevision } from '../../transport/client/revision.js';
import { openTransport, type TransportClient, type TransportServer } from '../../transport/custom.js';

export { type StoreTest, type StoreTestOptions, storeTests } from './store-tests.js';

export interface ConnectOptions {
  /** Default: the newest. */
  protocol?: RevisionName;
  /** Stands in for the user: `true` agrees, `false` refuses, and an object fills in a form. Without it, the client cannot be asked. */
  answer?: (question: {
    message: string;
    schema?: JsonSchema;
    url?: string;
  }) => Eventually<boolean | Record<string, unknown>>;
  /** Stands in for the host's model. */
  sample?: (request: CreateMessageRequestParams) => Eventually<string | CreateMessageResult>;
  /** The caller, to test scopes. Default: the local user, who has them all. */
  auth?: Identity;
  /** With these, handlers have a `ctx.request`, as if the client had come over HTTP. */
  headers?: Record<string, string>;
  /** The host's folders. */
  roots?: Root[];
  /** Declared besides those that the options above imply. */
  capabilities?: ClientCapabilities;
}

/** The official client, with a shorter way to call a tool. */
export class TestClient extends Client {
  /** Calls a tool. `text` joins the text blocks of its result. */
  async call(
    name: string,
    args?: Record<string, unknown>,
    options?: RequestOptions,
  ): Promise<CallToolResult & { text: string }> {
    const result = await this.callTool({ name, arguments: args }, options);
    return { ...result, text: textOf(result) };
  }
}

/** Connects a client to a server in memory. Every message is written and read as JSON, as on stdio. */
export async function connect(server: AnyServer, options: ConnectOptions = {}): Promise<TestClient> {
  const core = coreOf(server, 'connect()');
  checkOptions(options, ['protocol', 'answer', 'sample', 'roots', 'capabilities', 'auth', 'headers'], 'connect()');
  const { protocol = REVISION_NAMES[0], answer, sample, roots } = options;
  const capabilities = {
    ...(answer && { elicitation: { form: {}, url: {} } }),
    ...(sample && { sampling: {} }),
    ...(roots && { roots: {} }),
    ...options.capabilities,
  };
  const client = new TestClient(
    { name: 'tsugite-testing', version: '1.0.0' },
    { ...pinRevision(protocol), capabilities },
  );
  if (answer) {
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      const { message } = params;
      const given = await answer(
        params.mode === 'url' ? { message, url: params.url } : { message, schema: params.requestedSchema },
      );
      if (!given) return { action: 'decline' };
      return { action: 'accept', ...(given !== true && { content: given }) } as ElicitResult;
    });
  }
  if (sample) {
    client.setRequestHandler('sampling/createMessage', async ({ params }) => {
      const given = await sample(params);
      return typeof given === 'string'
        ? { role: 'assistant', model: 'test', content: { type: 'text', text: given } }
        : given;
    });
  }
  if (roots) client.setRequestHandler('roots/list', () => ({ roots }));
  const { auth, headers } = options;
  const request = headers && {
    headers: new Headers(headers),
    url: new URL('http://localhost/mcp'),
    address: '127.0.0.1',
  };
  await client.connect(memoryTransport(await openTransport(core, { local: true }), { auth, request }));
  return client;
}

function memoryTransport(served: TransportServer, about: Omit<TransportClient, 'send'>): Transport {
  // The client handles a notification a few microtasks late, and drops progress that its reply overtakes.
  const send = (json: string): unknown => setImmediate(() => transport.onmessage?.(JSON.parse(json) as JSONRPCMessage));
  const connection = served.connect({ ...about, send });
  const transport: Transport = {
    async start() {},
    send: async (message) => connection.receive(JSON.stringify(message)),
    async close() {
      connection.close();
      await served.close(0);
      transport.onclose?.();
    },
  };
  return transport;
}
