import { EdgeFastMCP } from 'fastmcp/edge';
import { underHono } from '../listen.mjs';
import { withTools } from './server.mjs';

const server = withTools(EdgeFastMCP);
await underHono((request) => server.fetch(request));
