import { serveHttp } from 'tsugite/http';
import server from './server.mjs';

console.error((await serveHttp(server, { port: 0 })).url);
