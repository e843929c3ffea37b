// Load generators that do as little as they can, so that the server is what gets measured.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-06-18';

const CLIENT = { name: 'bench', version: '1.0.0' };
export const META = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientInfo': CLIENT,
  'io.modelcontextprotocol/clientCapabilities': {},
};
const HANDSHAKE = { protocolVersion: LEGACY, capabilities: {}, clientInfo: CLIENT };
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';

/** Gives the text of a request for any id. */
function template({ method, params }, revision) {
  const rest = JSON.stringify({
    method,
    params: revision === MODERN ? { ...params, _meta: { ...META, ...params._meta } } : params,
  }).slice(1);
  return (id) => `{"jsonrpc":"2.0","id":${id},${rest}`;
}

/** Every reply must hold the expected texts, and be no error. */
function check(reply, { expected }) {
  if (!expected.every((text) => reply.includes(text)) || reply.includes('isError":true'))
    throw new Error(`Wrong reply: ${String(reply).slice(0, 300)}`);
}

export const BARE_ENV = { PATH: process.env.PATH, HOME: process.env.HOME };

// A wrong reply ends the benchmark, which must not leave its servers listening.
const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

function startServer([command, ...args]) {
  const child = spawn(command, args, { env: BARE_ENV });
  running.add(child.on('exit', () => running.delete(child)));
  let stderr = '';
  child.stderr.on('data', (text) => {
    stderr += text;
  });
  const closed = once(child, 'close');
  const died = closed.then(() => Promise.reject(new Error(`${args.join(' ')} ended: ${stderr}`)));
  died.catch(() => {});
  const stop = () => {
    child.kill('SIGKILL');
    return closed;
  };
  return { child, stop, orDied: (work) => Promise.race([work, died]), stderr: () => stderr };
}

/** `drive(request, inFlight, ms)` keeps requests in flight for that long, and gives the replies per second. */
export async function stdioClient(command, revision) {
  const { child, stop, orDied } = startServer(command);
  let onLines;
  let partial = '';
  let id = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    if (lines.length > 0) onLines(lines);
  });

  function drive(request, inFlight, ms) {
    const text = template(request, revision);
    const start = performance.now();
    let open = 0;
    let done = 0;
    const send = (count) => {
      let out = '';
      for (let n = 0; n < count; n++) out += `${text(++id)}\n`;
      open += count;
      if (out) child.stdin.write(out);
    };
    /** Says yes, if the reply is a question. */
    const answer = (line) => {
      const { inputRequests, requestState } = JSON.parse(line).result ?? {};
      if (!requestState) return false;
      const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept' } };
      child.stdin.write(
        `${template({ ...request, params: { ...request.params, requestState, inputResponses } }, revision)(++id)}\n`,
      );
      return true;
    };
    return orDied(
      new Promise((resolve) => {
        onLines = (lines) => {
          const replies = lines.filter(
            (line) => !line.slice(0, 60).includes('"method"') && !(request.asks && answer(line)),
          );
          for (const reply of replies) check(reply, request);
          open -= replies.length;
          done += replies.length;
          const elapsed = performance.now() - start;
          if (elapsed < ms || open > 0) send(elapsed < ms ? replies.length : 0);
          else resolve((done / elapsed) * 1000);
        };
        send(inFlight);
      }),
    );
  }

  if (revision === LEGACY) {
    await drive({ method: 'initialize', params: HANDSHAKE, expected: [LEGACY] }, 1, 0);
    child.stdin.write(`${INITIALIZED}\n`);
  }
  return { drive, stop, pid: child.pid };
}

export async function httpClient(command, revision, moreHeaders = () => '') {
  const { child, stop, orDied, stderr } = startServer(command);
  while (!/http:\S+\n/.test(stderr())) await orDied(once(child.stderr, 'data'));
  const url = new URL(/http:\S+/.exec(stderr())[0]);
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
  };
  if (revision === LEGACY) {
    const body = template({ method: 'initialize', params: HANDSHAKE }, LEGACY)(0);
    const response = await fetch(url, { method: 'POST', headers, body });
    await response.text();
    if (response.headers.has('mcp-session-id')) headers['mcp-session-id'] = response.headers.get('mcp-session-id');
    await (await fetch(url, { method: 'POST', headers, body: INITIALIZED })).text();
  }
  let id = 1e8;

  async function drive(request, inFlight, ms) {
    const text = template(request, revision);
    const name = request.params?.name ?? request.params?.uri;
    const mirrored = revision === MODERN && { 'mcp-method': request.method, ...(name && { 'mcp-name': name }) };
    const all = { host: url.host, ...headers, ...mirrored, 'content-length': Buffer.byteLength(text(id)) };
    const head = `POST ${url.pathname} HTTP/1.1\r\n${Object.entries(all)
      .map((header) => `${header.join(': ')}\r\n`)
      .join('')}`;
    const next = () => `${head}${moreHeaders(++id)}\r\n${text(id)}`;
    const start = performance.now();
    let done = 0;
    const loop = async () => {
      const onread = responses((reply) => {
        check(reply, request);
        done++;
        if (performance.now() - start < ms) socket.write(next());
        else socket.destroy();
      });
      const socket = connect({ host: url.hostname, port: url.port, noDelay: true, onread });
      socket.write(next());
      await once(socket, 'close');
    };
    await orDied(Promise.all(Array.from({ length: inFlight }, loop)));
    return (done / (performance.now() - start)) * 1000;
  }

  return { drive, stop, pid: child.pid, url, headers };
}

const CHUNKS_END = Buffer.from('0\r\n\r\n');

/** Reads a socket's responses into one buffer, and finds the end of each by its length or by its last chunk. */
function responses(onResponse) {
  let buffer = Buffer.allocUnsafe(64 * 1024);
  let size = 0;
  let total;
  return {
    buffer() {
      if (buffer.length - size < 16 * 1024) buffer = Buffer.concat([buffer], 4 * buffer.length);
      return size === 0 ? buffer : buffer.subarray(size);
    },
    callback(count) {
      if (size === 0) {
        const bodyAt = buffer.indexOf('\r\n\r\n') + 4;
        const length = /content-length: (\d+)/i.exec(buffer.latin1Slice(0, bodyAt))?.[1];
        total = length && bodyAt + Number(length);
      }
      size += count;
      if (total ? size < total : CHUNKS_END.compare(buffer, size - CHUNKS_END.length, size) !== 0) return;
      const reply = size < 16 * 1024 ? buffer.latin1Slice(0, size) : buffer.subarray(0, size);
      size = 0;
      onResponse(reply);
    },
  };
}
