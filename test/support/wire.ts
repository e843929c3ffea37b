import { format } from 'node:util';
import { McpServer } from 'tsugite';
import { serveHttp } from 'tsugite/http';
import { connect } from 'tsugite/testing';
import { onTestFinished, vi } from 'vitest';

export const MODERN = '2026-07-28';
export const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', MODERN];

export const newServer = (options?) => new McpServer({ name: 'test', version: '1.0.0', ...options });

export const modernMeta = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
});

export const handshake = (protocolVersion, capabilities = {}) => ({
  protocolVersion,
  capabilities,
  clientInfo: { name: 'raw', version: '7' },
});

export async function clientOf(server, options?) {
  const client = await connect(server, options);
  onTestFinished(() => client.close());
  return client;
}

/** Calls a tool that is registered just for this call. */
export async function callOnce(options, handler, args?, connectOptions?) {
  const server = newServer();
  server.tool('t', options, handler);
  const client = await clientOf(server, connectOptions);
  await client.listTools();
  return client.call('t', args);
}

export async function listening(server, options?) {
  const { url, close } = await serveHttp(server, { port: 0, ...options });
  onTestFinished(() => close());
  return url;
}

/** The events of a stream, as they come. */
export async function* events(response) {
  let buffer = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (buffer + text).split('\n\n');
    buffer = blocks.pop();
    for (const block of blocks) {
      const data = /^data: (.+)$/m.exec(block)?.[1];
      yield { id: /^id: (.+)$/m.exec(block)?.[1], message: data && JSON.parse(data), comment: block.startsWith(':') };
    }
  }
}

export async function nextMessage(stream) {
  for (;;) {
    const { value, done } = await stream.next();
    if (done || value.message) return value;
  }
}

export async function messagesOf(response) {
  if (!response.headers.get('content-type')?.includes('event-stream')) return [await response.json()];
  const all = [];
  for await (const { message } of events(response)) if (message) all.push(message);
  return all;
}

/** Speaks one revision over HTTP with nothing in between. `send` is `fetch`, or a handler like it. */
export async function rawClient(url, revision = MODERN, capabilities = {}, send = fetch) {
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
  };
  const http = (init) => send(new Request(url, { ...init, headers: { ...headers, ...init.headers } }));
  const postMessage = (message, init = {}) =>
    http({
      method: 'POST',
      body: JSON.stringify(Array.isArray(message) ? message : { jsonrpc: '2.0', ...message }),
      ...init,
    });
  const post = (method, params = {}, { id = 1, ...init } = {}) => {
    if (revision !== MODERN) return postMessage({ id, method, params }, init);
    const name = params.name ?? params.uri ?? params.taskId;
    const mirrored = {
      'mcp-method': method,
      ...(name && { 'mcp-name': `=?base64?${Buffer.from(name).toString('base64')}?=` }),
    };
    const _meta = { ...modernMeta(capabilities), ...params._meta };
    return postMessage(
      { id, method, params: { ...params, _meta } },
      { ...init, headers: { ...mirrored, ...init.headers } },
    );
  };
  const request = async (...args) => (await messagesOf(await post(...args))).at(-1);
  let hello: unknown;
  if (revision !== MODERN) {
    const response = await post('initialize', handshake(revision, capabilities));
    headers['mcp-session-id'] = response.headers.get('mcp-session-id');
    hello = (await response.json()).result;
  }
  return { headers, hello, http, post, postMessage, request };
}

export const TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} }, elicitation: {} };

/** `fetch` with a bearer token. */
export const withToken = (token) => (request) => {
  request.headers.set('authorization', `Bearer ${token}`);
  return fetch(request);
};

/** The retry of a call that has asked, with the same answer to each question. */
export function retryOf(params, { inputRequests, requestState }, answer = { action: 'accept', content: {} }) {
  return {
    ...params,
    requestState,
    inputResponses: Object.fromEntries(Object.keys(inputRequests).map((key) => [key, answer])),
  };
}

/** What a handler with this input gets for these arguments, or else the text of the refusal. */
export async function received(input, args) {
  let got: unknown;
  const result = await callOnce(
    { input },
    (value) => {
      got = value;
    },
    args,
  );
  return result.isError ? result.text : got;
}

/** The text of a tool's result, or of the error in its place. */
export const textOf = (reply) => reply.result?.content[0]?.text ?? reply.error?.message;

/** Sends arguments exactly as they are written, which no client library would. */
export async function postText(raw, name, args) {
  const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`;
  return (await messagesOf(await raw.http({ method: 'POST', body }))).at(-1);
}

/** Collects what the server writes to stderr during this test. */
export function stderrLines() {
  const lines = [];
  const spy = vi.spyOn(console, 'error').mockImplementation((...parts) => void lines.push(format(...parts)));
  onTestFinished(() => spy.mockRestore());
  return lines;
}
