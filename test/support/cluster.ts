import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';
import { BIN, folderWith, run, start, until, urlOf } from './processes.js';

async function listenOnLoopback(listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return listener.address().port;
}

/** A Redis of the test's own. */
export async function ownRedis(redisServer, folder = folderWith()) {
  const probe = createServer();
  const port = await listenOnLoopback(probe);
  await once(probe.close(), 'close');
  let redis: ReturnType<typeof start>;
  const startRedis = async () => {
    redis = start(redisServer, [
      '--port',
      port,
      '--bind',
      '127.0.0.1',
      '--dir',
      folder,
      '--appendonly',
      'yes',
      '--save',
      '',
    ]);
    await until(() => redis.output.stdout.includes('Ready to accept'));
  };
  const stopRedis = () => {
    redis.child.kill('SIGKILL');
    return redis.exited;
  };
  await startRedis();
  return { port, startRedis, stopRedis };
}

/** A Redis of the test's own, and two instances behind a round-robin proxy. */
export async function startCluster(redisServer, settings = {}) {
  const folder = folderWith({ journal: '' });
  const { port, startRedis, stopRedis } = await ownRedis(redisServer, folder);
  const instances = [];
  const storeIs = (state) =>
    until(async () =>
      (
        await Promise.all(instances.map(async ({ url }) => (await (await fetch(new URL('/health', url))).json()).store))
      ).every((one) => one === state),
    );
  async function addInstance() {
    const config = JSON.stringify({
      redis: `redis://127.0.0.1:${port}`,
      journal: join(folder, 'journal'),
      signIn: true,
      ...settings,
    });
    const started = start(process.execPath, [BIN, 'run', 'test/fixtures/instance.ts', '--', config]);
    const instance = {
      url: await urlOf(started),
      kill(signal = 'SIGKILL') {
        instances.splice(instances.indexOf(instance), 1);
        started.child.kill(signal);
        return started.exited;
      },
    };
    instances.push(instance);
    await storeIs('up');
    return instance;
  }
  const [a, b] = [await addInstance(), await addInstance()];

  let turn = 0;
  const proxy = createServer((request, response) => {
    const { method, headers } = request;
    const outgoing = forward(instances[turn++ % instances.length].url, { method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    });
    response.on('close', () => outgoing.destroy());
    request.pipe(outgoing.on('error', () => response.destroy()));
  });
  onTestFinished(() => void proxy.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${await listenOnLoopback(proxy)}/mcp`,
    a,
    b,
    addInstance,
    startRedis,
    stopRedis,
    storeIs,
    journal: () => readFileSync(join(folder, 'journal'), 'utf8').split('\n').filter(Boolean),
    redis: async (...words) => (await run(redisServer.replace(/server$/, 'cli'), ['-p', port, ...words])).stdout,
  };
}
