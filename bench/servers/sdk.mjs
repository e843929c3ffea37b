// What the two official SDKs have in common.
import { info, tools, wired } from './tools.mjs';

export function withTools(McpServer, toSchema = (input) => input) {
  const server = new McpServer(info);
  for (const tool of tools)
    server.registerTool(tool.name, { description: tool.description, inputSchema: toSchema(tool.input) }, wired(tool));
  return server;
}

/** One session with JSON responses. Gives a function of a request and `{ parsedBody }`. */
export async function oneSession(server, Transport) {
  const transport = new Transport({ sessionIdGenerator: () => crypto.randomUUID(), enableJsonResponse: true });
  await server.connect(transport);
  return (request, options) => transport.handleRequest(request, options);
}

/** Left to read the body themselves, the SDKs do so as a stream, at half the rate. */
export const parsingFirst = (handle) => async (request) => handle(request, { parsedBody: await request.json() });
