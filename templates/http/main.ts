import { serveHttp } from 'tsugite/http';
import server from './server.js';

// This serves loopback only. To serve other machines, see node_modules/tsugite/docs/deploy.md.
const { url } = await serveHttp(server, { port: Number(process.env.PORT ?? 3000) });
console.error(`Serving on ${url}`);
