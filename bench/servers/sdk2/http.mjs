import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { underSrvx } from '../listen.mjs';
import { memoize } from '../memoize.mjs';
import { oneSession, parsingFirst, withTools } from '../sdk.mjs';

/** The same schema, but converted only once. The SDK asks for its JSON Schema at every listing. */
const convertedOnce = memoize(({ '~standard': standard }) => {
  const input = memoize((target) => standard.jsonSchema.input({ target }));
  return { '~standard': { ...standard, jsonSchema: { ...standard.jsonSchema, input: ({ target }) => input(target) } } };
});

// In 2026-07-28 a server object serves one request at a time. Reusing the idle ones saves registering the tools again.
const idle = [];
function create() {
  const server = withTools(McpServer, convertedOnce);
  server.server.onclose = () => idle.push(server);
  return server;
}

const modern = createMcpHandler(() => idle.pop() ?? create(), { legacy: 'reject' }).fetch;
const legacy = await oneSession(withTools(McpServer, convertedOnce), WebStandardStreamableHTTPServerTransport);
await underSrvx(parsingFirst((request, body) => (request.headers.has('mcp-method') ? modern : legacy)(request, body)));
