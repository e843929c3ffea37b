import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { underSrvx } from '../listen.mjs';
import { oneSession, parsingFirst, withTools } from '../sdk.mjs';

await underSrvx(parsingFirst(await oneSession(withTools(McpServer), WebStandardStreamableHTTPServerTransport)));
