// What sign-in costs, and what idle subscribers cost.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { httpClient, META, MODERN } from './clients.mjs';
import { httpLoad, megabytesOf, rates } from './measure.mjs';
import { commandOf } from './peers.mjs';
import { ratio, row, table } from './report.mjs';
import { ADD } from './requests.mjs';

const STREAMS = 10_000;

export async function timeProduction(wanted) {
  if (wanted('Production: JWT')) await timeTokens();
  if (wanted('Production: idle streams')) await weighStreams();
}

async function timeTokens() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const listener = createServer((_, response) => response.end(keys));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const iss = `http://127.0.0.1:${listener.address().port}`;
  const sign = (_, n) =>
    new SignJWT({ iss, aud: 'https://mcp.example.com/mcp', sub: `user${n}` })
      .setProtectedHeader({ alg: 'RS256' })
      .setExpirationTime('1h')
      .sign(privateKey);
  const tokens = await Promise.all(Array.from({ length: 1000 }, sign));
  const signedIn = (count) =>
    httpLoad(
      ['env', `ISSUER=${iss}`, ...commandOf('tsugite/signed-in')],
      MODERN,
      ADD,
      (id) => `authorization: Bearer ${tokens[id % count]}\r\n`,
    );
  const figures = await rates({
    'No auth': httpLoad(commandOf('tsugite/http'), MODERN, ADD),
    'One JWT': signedIn(1),
    '1,000 JWTs in turn': signedIn(1000),
  });
  table(['Sign-in', 'HTTP calls/s', 'Ratio'])();
  for (const [way, figure] of Object.entries(figures)) row([way, figure, ratio(figure, figures['No auth'])]);
  listener.close();
}

async function weighStreams() {
  const { url, headers, pid, stop } = await httpClient(commandOf('tsugite/http'), MODERN);
  const method = 'subscriptions/listen';
  const body = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method,
    params: { notifications: { toolsListChanged: true }, _meta: META },
  });
  const head = Object.entries({ ...headers, host: url.host, 'mcp-method': method, 'content-length': body.length }).map(
    (pair) => pair.join(': '),
  );
  const before = megabytesOf(pid);
  const sockets = [];
  const open = async () => {
    const socket = connect(url.port, url.hostname);
    sockets.push(socket);
    socket.write([`POST ${url.pathname} HTTP/1.1`, ...head, '', body].join('\r\n'));
    const [first] = await once(socket, 'data');
    if (!String(first).includes('text/event-stream')) throw new Error(`Wrong reply: ${first}`);
  };
  while (sockets.length < STREAMS) await Promise.all(Array.from({ length: 100 }, open));
  table(['Idle subscription streams', 'Memory before, MB', 'With them, MB'])();
  row([STREAMS, before, megabytesOf(pid)]);
  for (const socket of sockets) socket.destroy();
  await stop();
}
