import { serveStdio } from 'tsugite/stdio';
import server from './server.mjs';

serveStdio(server);
