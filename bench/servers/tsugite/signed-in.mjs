// The benchmark's tools behind OAuth. ISSUER serves its keys.
import { oauth } from 'tsugite/auth';
import { serveHttp } from 'tsugite/http';
import server from './server.mjs';

const { ISSUER: issuer } = process.env;
const auth = oauth({ issuer, resource: 'https://mcp.example.com/mcp', jwksUri: issuer });
console.error((await serveHttp(server, { port: 0, auth })).url);
