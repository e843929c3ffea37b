import { toFetch } from 'tsugite/fetch';
import { announce, underHono } from '../listen.mjs';
import server from './server.mjs';

const fetch = toFetch(server);
if (globalThis.Bun) announce(globalThis.Bun.serve({ fetch, port: 0, hostname: '127.0.0.1' }).port);
else await underHono(fetch);
