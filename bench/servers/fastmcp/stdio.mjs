import { FastMCP } from 'fastmcp';
import { withTools } from './server.mjs';

withTools(FastMCP).start({ transportType: 'stdio' });
