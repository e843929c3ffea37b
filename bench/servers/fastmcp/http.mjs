import { FastMCP } from 'fastmcp';
import { onFreePort } from '../listen.mjs';
import { withTools } from './server.mjs';

await onFreePort((address) =>
  withTools(FastMCP).start({
    transportType: 'httpStream',
    httpStream: { ...address, enableJsonResponse: true, eventStore: false },
  }),
);
