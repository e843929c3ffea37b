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
import { type Caller, type Identity, toCaller } from '../../auth/caller.js';
import type { Eventually } from '../../base/eventually.js';
import { checkOptions } from '../../base/options.js';
import { parseLimited } from '../../protocol/jsonrpc.js';
import { anonymousPeer } from '../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE, REVISION_NAMES, type RevisionName } from '../../protocol/revisions.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { type AnyServer, coreOf } from '../../server/catalogue/core.js';
import { dispatch } from '../../server/dispatch/dispatch.js';
import { textOf } from '../../server/results/tool-results.js';
import type { Channel } from '../../server/runtime/call.js';
import { Connection } from '../../server/runtime/connection.js';
import { Service } from '../../server/runtime/service.js';
import { pinRevision } from '../../transport/client/revision.js';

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
  const service = new Service(coreOf(server, 'connect()'), true);
  checkOptions(options, ['protocol', 'answer', 'sample', 'roots', 'capabilities', 'auth'], 'connect()');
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
  await client.connect(memoryTransport(service, options.auth && toCaller(options.auth, 'connect(): auth')));
  return client;
}

function memoryTransport(service: Service, auth: Caller | undefined): Transport {
  const deliver = (json?: string): void => {
    // The client handles a notification a few microtasks late, and drops progress that its reply overtakes.
    if (json !== undefined) setImmediate(() => transport.onmessage?.(JSON.parse(json) as JSONRPCMessage));
  };
  const channel: Channel = { streams: true, auth, send: deliver, reply: deliver, wait() {} };
  const connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
  connection.push = deliver;
  const transport: Transport = {
    async start() {},
    async send(message) {
      const text = JSON.stringify(message);
      dispatch(parseLimited(text), text, connection, channel);
    },
    async close() {
      connection.close();
      await service.drain(0);
      transport.onclose?.();
    },
  };
  return transport;
}
