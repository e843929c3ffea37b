import { StdioTransport } from '@tmcp/transport-stdio';
import { server } from './server.mjs';

new StdioTransport(server).listen();
