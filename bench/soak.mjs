// Usage: npm run soak [-- CALLS]. Mixed calls on stdio and HTTP, with cancellations, dropped connections, abandoned
// questions and slow readers. It fails unless every other request gets exactly one reply, and memory stays flat.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { LEGACY, META, MODERN } from './clients.mjs';
import { serverFile } from './peers.mjs';
import { row, table } from './report.mjs';

const CALLS = Number(process.argv[2] ?? 1_000_000);
const STAGES = 5;
const MOST_GROWTH_MB = 5;

const child = spawn(process.execPath, ['--expose-gc', serverFile('soak')]);
process.on('exit', () => child.kill('SIGKILL'));
const [url] = await once(createInterface({ input: child.stderr }), 'line');
child.stderr.pipe(process.stderr);

const capabilities = { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } };
const modern = { ...META, 'io.modelcontextprotocol/clientCapabilities': capabilities };
let lastId = 0;
const message = (name, meta, more) => {
  const id = ++lastId;
  return {
    jsonrpc: '2.0',
    id,
    method: 'tools/call',
    params: { name, arguments: { tag: `t${id}` }, _meta: { ...meta, progressToken: id }, ...more },
  };
};
const cancelOf = ({ id }) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
const isEcho = (sent, { result }) => assert.equal(result.content[0].text.trimEnd(), sent.params.arguments.tag);
const retryOf = (sent, { result: { requestState, inputRequests } }) =>
  message('ask', modern, {
    arguments: sent.params.arguments,
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: { action: 'accept' } },
  });

const open = new Map();
createInterface({ input: child.stdout }).on('line', (line) => {
  const reply = JSON.parse(line);
  if (reply.method) return;
  assert(open.has(reply.id), `A reply that nobody waits for: ${line.slice(0, 200)}`);
  open.get(reply.id)(reply);
  open.delete(reply.id);
});
const write = (sent) => child.stdin.write(`${JSON.stringify(sent)}\n`);
const overStdio = (sent) =>
  new Promise((resolve) => {
    open.set(sent.id, resolve);
    write(sent);
  });

const agent = new Agent({ keepAlive: true });
async function post(sent, session) {
  const era =
    session === undefined
      ? { 'mcp-protocol-version': MODERN, 'mcp-method': sent.method, 'mcp-name': sent.params.name }
      : session && { 'mcp-session-id': session };
  const outgoing = request(url, { method: 'POST', agent, headers: { 'content-type': 'application/json', ...era } });
  return (await once(outgoing.end(JSON.stringify(sent)), 'response'))[0];
}
async function repliesIn(response) {
  const text = Buffer.concat(await response.toArray()).toString();
  const all = text.startsWith('{') ? [text] : (text.match(/(?<=^data: ).+/gm) ?? []);
  return all.map((json) => JSON.parse(json)).filter(({ method }) => !method);
}
async function overHttp(sent, session, pauseMs) {
  const response = await post(sent, session);
  if (pauseMs) await sleep(pauseMs);
  const replies = await repliesIn(response);
  assert.deepEqual(
    replies.map(({ id }) => id),
    [sent.id],
  );
  return replies[0];
}
async function newSession() {
  const response = await post(
    { jsonrpc: '2.0', id: 0, method: 'initialize', params: { protocolVersion: LEGACY, capabilities } },
    '',
  );
  await response.toArray();
  return response.headers['mcp-session-id'];
}
const session = await newSession();

const echoed =
  (send, name, meta, ...rest) =>
  async () => {
    const sent = message(name, meta);
    isEcho(sent, await send(sent, ...rest));
  };
const answered = (send) => async () => {
  const sent = message('ask', modern);
  isEcho(sent, await send(retryOf(sent, await send(sent))));
};

/** How many of each thousand calls are of each kind. */
const MIX = [
  [450, echoed(overStdio, 'echo', modern)],
  [100, echoed(overStdio, 'later', modern)],
  [140, echoed(overHttp, 'echo', modern)],
  [100, echoed(overHttp, 'echo', {}, session)],
  [40, echoed(overHttp, 'later', {}, session)],
  [20, answered(overStdio)],
  [20, answered(overHttp)],
  [20, async () => assert((await overHttp(message('job', modern))).result.taskId)],
  // Questions that are never answered.
  [20, async () => assert((await overHttp(message('ask', modern))).result.requestState)],
  [10, async () => (await post(message('ask', {}), await newSession())).destroy()],
  // Cancellations, and connections that drop.
  [
    30,
    () => {
      const sent = message('hang', modern);
      write(sent);
      write(cancelOf(sent));
    },
  ],
  [20, async () => (await post(message('hang', modern))).destroy()],
  [
    20,
    async () => {
      const sent = message('hang', {});
      const response = await post(sent, session);
      await (await post(cancelOf(sent), session)).toArray();
      assert.deepEqual(await repliesIn(response), []);
    },
  ],
  // Slow readers.
  [8, echoed(overHttp, 'large', modern, undefined, 20)],
  [
    2,
    async () => {
      child.stdout.pause();
      setTimeout(() => child.stdout.resume(), 5);
      await echoed(overStdio, 'large', modern)();
    },
  ],
].flatMap(([count, kind]) => Array(count).fill(kind));

table(['Calls', 'Heap and buffers, MB'])();
const sizes = [];
let started = 0;
for (let stage = 1; stage <= STAGES; stage++) {
  const worker = async () => {
    while (started < (CALLS * stage) / STAGES) {
      const stuck = setTimeout(() => assert.fail('A request got no reply.'), 30_000);
      await MIX[(started++ * 617) % MIX.length]();
      clearTimeout(stuck);
    }
  };
  await Promise.all(Array.from({ length: 48 }, worker));
  // Abandoned questions expire.
  await sleep(1200);
  const { megabytes, hanging } = (await overStdio(message('measure', modern))).result.structuredContent;
  assert.deepEqual({ hanging, open: open.size }, { hanging: 0, open: 0 });
  sizes.push(megabytes);
  row([started, megabytes]);
}
// What is kept for resumption fills up to its limit during the first stages.
assert(sizes.at(-1) - sizes[STAGES >> 1] < MOST_GROWTH_MB, 'Memory grows.');
process.exit(0);
