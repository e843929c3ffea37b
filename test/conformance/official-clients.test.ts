import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BIN, start, urlOf } from '../support/processes.js';

const RUN = [BIN, 'run', 'test/fixtures/server.ts'];
const info = { name: 'official', version: '1' };
const capabilities = { elicitation: {} };

const v2 = (mode) => ({
  make: () => new Client(info, { capabilities, versionNegotiation: { mode } }),
  elicit: 'elicitation/create',
  Stdio: StdioClientTransport,
  Http: StreamableHTTPClientTransport,
});

describe.each([
  [
    'v1',
    { make: () => new ClientV1(info, { capabilities }), elicit: ElicitRequestSchema, Stdio: StdioV1, Http: HttpV1 },
  ],
  ['v2 with a handshake', v2('legacy')],
  ['v2 on 2026-07-28', v2({ pin: '2026-07-28' })],
])('the official client, %s', (_, { make, elicit, Stdio, Http }) => {
  test.each(['stdio', 'HTTP'])('lists, calls and confirms over %s', async (transport) => {
    const client = make();
    const asked = [];
    client.setRequestHandler(elicit, ({ params }) => asked.push(params.message) && { action: 'accept', content: {} });
    await client.connect(
      transport === 'stdio'
        ? new Stdio({ command: process.execPath, args: RUN, stderr: 'ignore' })
        : new Http(new URL(await urlOf(start(process.execPath, [...RUN, '--http', '0'])))),
    );
    onTestFinished(() => client.close());
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('delete');
    expect((await client.callTool({ name: 'length', arguments: { text: '消費税' } })).structuredContent).toEqual({
      result: 3,
    });
    expect((await client.callTool({ name: 'delete' })).content[0].text).toBe('deleted after 1 effect');
    expect(asked).toEqual(['Delete it?']);
  });
});
