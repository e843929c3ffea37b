import { HttpTransport } from '@tmcp/transport-http';
import { underHono, underSrvx } from '../listen.mjs';
import { variant } from '../tools.mjs';
import { server } from './server.mjs';

const transport = new HttpTransport(server, { path: '/mcp' });
await (variant === 'srvx' ? underSrvx : underHono)((request) => transport.respond(request));
