import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { withTools } from '../sdk.mjs';

withTools(McpServer).connect(new StdioServerTransport());
