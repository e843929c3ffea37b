import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import Provider from 'oidc-provider';
import { oauth } from 'tsugite/auth';
import { toNodeHandler } from 'tsugite/http';
import { expect, onTestFinished, test } from 'vitest';
import { pinRevision } from '../../src/transport/client/revision.js';
import { skipTime } from '../support/clock.js';
import { mockApi } from '../support/mock.js';
import { MODERN, newServer, rawClient, withToken } from '../support/wire.js';

async function freeServer() {
  const listener = createServer();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close().closeAllConnections());
  return { listener, origin: `http://127.0.0.1:${listener.address().port}` };
}

async function protectedServer(issuer, options?) {
  const { listener, origin } = await freeServer();
  const server = newServer();
  server.tool('whoami', {}, (_, { auth }) => auth.subject);
  server.tool('ship', { scopes: ['orders:write'] }, () => 'shipped');
  const resource = `${origin}/mcp`;
  listener.on('request', toNodeHandler(server, { path: '/mcp', auth: oauth({ issuer, resource, ...options }) }));
  return resource;
}

async function newKey(kid) {
  const { privateKey, publicKey } = await generateKeyPair('RS256', { extractable: true });
  return {
    kid,
    privateKey,
    secret: { ...(await exportJWK(privateKey)), kid },
    jwk: { ...(await exportJWK(publicKey)), kid },
  };
}

/** Does what the person's browser would: signs in, agrees, and comes back with the code. */
async function signIn(start) {
  const cookies = new Map();
  let [url, body] = [start, undefined];
  while (!url.searchParams.has('code')) {
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      body,
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const [location, page] = [response.headers.get('location'), await response.text()];
    if (!response.ok && !location) throw new Error(page);
    body = location
      ? undefined
      : new URLSearchParams({ prompt: /name="prompt" value="(\w+)"/.exec(page)[1], login: 'ann', password: 'x' });
    if (location) url = new URL(location, url);
  }
  return url.searchParams;
}

test.each(['2025-11-25', MODERN])(
  'the official client signs in at a real authorization server, and steps up, in %s',
  async (protocol) => {
    const { listener, origin: issuer } = await freeServer();
    const scopes = ['orders:read', 'orders:write'];
    const provider = new Provider(issuer, {
      jwks: { keys: [(await newKey('a')).secret] },
      scopes,
      features: {
        registration: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo: (_, audience) => ({ audience, scope: scopes.join(' '), accessTokenFormat: 'jwt' }),
        },
      },
    });
    listener.on('request', provider.callback());
    const resource = await protectedServer(issuer, { scopes: ['orders:read'] });

    const kept = {};
    const keep = (name) => (value) => void Object.assign(kept, { [name]: value });
    const redirectUrl = 'http://127.0.0.1/callback';
    const authProvider = {
      redirectUrl,
      clientMetadata: {
        redirect_uris: [redirectUrl],
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code'],
      },
      // The client registers for the first scopes that it is told of, and this server would hold it to them.
      saveClientInformation: async (client) => {
        delete (await provider.Client.find(client.client_id)).scope;
        kept.client = client;
      },
      clientInformation: () => kept.client,
      saveTokens: keep('tokens'),
      tokens: () => kept.tokens,
      saveCodeVerifier: keep('verifier'),
      codeVerifier: () => kept.verifier,
      saveDiscoveryState: keep('discovery'),
      discoveryState: () => kept.discovery,
      redirectToAuthorization: keep('page'),
    };
    const transport = () => new StreamableHTTPClientTransport(new URL(resource), { authProvider });
    const connect = async () => {
      const client = new Client({ name: 't', version: '1' }, pinRevision(protocol));
      onTestFinished(() => client.close());
      await client.connect(transport());
      return client;
    };
    await expect(connect()).rejects.toThrow();
    await transport().finishAuth(await signIn(kept.page));
    const client = await connect();
    expect((await client.callTool({ name: 'whoami' })).content[0].text).toBe('ann');
    expect((await client.listTools()).tools).toHaveLength(1);

    await expect(client.callTool({ name: 'ship' })).rejects.toThrow();
    expect(kept.page.searchParams.get('scope').split(' ')).toEqual(expect.arrayContaining(scopes));
    await transport().finishAuth(await signIn(kept.page));
    expect((await client.callTool({ name: 'ship' })).content[0].text).toBe('shipped');
  },
);

async function issuerWith(keys) {
  const state = { down: false };
  const { url, got } = await mockApi(({ url: path }, response) => {
    const documents = {
      '/t/.well-known/openid-configuration': { issuer: `${url}/t`, jwks_uri: `${url}/keys` },
      '/keys': { keys: keys.map(({ jwk }) => jwk) },
    };
    response.writeHead(state.down ? 500 : documents[path] ? 200 : 404).end(JSON.stringify(documents[path]));
  });
  const resource = await protectedServer(`${url}/t`);
  const claims = (changes?) => ({
    iss: `${url}/t`,
    aud: resource,
    sub: 'ann',
    exp: Math.floor(Date.now() / 1000) + 60,
    ...changes,
  });
  const sign = ({ kid, privateKey }, changes?, alg = 'RS256') =>
    new SignJWT(claims(changes)).setProtectedHeader({ alg, kid }).sign(privateKey);
  const post = async (token) => (await rawClient(resource, MODERN, {}, withToken(await token))).post('tools/list');
  return { state, got, resource, claims, sign, post };
}

test('expired, wrong-audience, wrong-issuer, unsigned and forged tokens are refused', async () => {
  const key = await newKey('a');
  const { resource, claims, sign, post } = await issuerWith([key]);
  expect((await post(sign(key))).status).toBe(200);
  for (const token of [
    sign(key, { exp: Math.floor(Date.now() / 1000) - 1 }),
    sign(key, { exp: undefined }),
    sign(key, { nbf: Date.now() }),
    sign(key, { aud: `${resource}2` }),
    sign(key, { aud: undefined }),
    sign(key, { iss: 'https://other.example' }),
    sign(key, { sub: undefined }),
    new UnsecuredJWT(claims()).encode(),
    sign(await newKey('a')),
    sign({ kid: 'a', privateKey: Buffer.from(key.jwk.n) }, {}, 'HS256'),
    'not.a.jwt',
  ]) {
    const { status, headers } = await post(token);
    const metadata = new URL('/.well-known/oauth-protected-resource/mcp', resource);
    expect([status, headers.get('www-authenticate')]).toEqual([
      401,
      `Bearer error="invalid_token", resource_metadata="${metadata}"`,
    ]);
  }
  for (const suffix of ['', '/mcp']) {
    const metadata = await (await fetch(new URL(`/.well-known/oauth-protected-resource${suffix}`, resource))).json();
    expect(metadata).toMatchObject({
      resource,
      authorization_servers: [claims().iss],
      scopes_supported: ['orders:write'],
    });
  }
});

test('an issuer that is down gives 503, and rotated keys are fetched, but not for every strange token', async () => {
  const keys = [await newKey('a')];
  const [next, unknown] = [await newKey('b'), await newKey('c')];
  const { state, got, sign, post } = await issuerWith(keys);
  state.down = true;
  expect((await post(sign(keys[0]))).status).toBe(503);
  state.down = false;
  skipTime(2100);
  expect((await post(sign(keys[0]))).status).toBe(200);
  keys.push(next);
  skipTime(2100);
  expect((await post(sign(next))).status).toBe(200);
  const tokens = await Promise.all(Array.from({ length: 5 }, (_, jti) => sign(unknown, { jti })));
  expect((await Promise.all(tokens.map(post))).map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
  expect(got.filter(({ url }) => url === '/keys').length).toBeLessThanOrEqual(3);
});

test('an opaque token is checked by a verifier, and a broad scope brings the narrower ones', async () => {
  const verify = (token) => token !== 'bad' && { subject: 'ann', scopes: [token] };
  const resource = await protectedServer('http://127.0.0.1', {
    verify,
    implies: { admin: ['orders'], orders: ['orders:write', 'admin'] },
  });
  const ship = async (token) =>
    (await (await rawClient(resource, MODERN, {}, withToken(token))).post('tools/call', { name: 'ship' })).status;
  expect(await Promise.all(['admin', 'other', 'bad'].map(ship))).toEqual([200, 403, 401]);
});
