import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { withTools } from '../sdk.mjs';

serveStdio(() => withTools(McpServer));
