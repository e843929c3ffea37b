import { statSync } from 'node:fs';
import { findSource, SOURCE_FILE } from '../../loader/load.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { bind } from '../../transport/http/adapters/bind.js';
import { recorderFor } from '../../transport/wirelog/recorder.js';
import { Feed } from '../devhost/feed.js';
import { Session } from '../devhost/session.js';
import { createSite } from '../devhost/site.js';
import { readLog } from '../wirelog/reader.js';
import { type Credentials, readTarget } from './targets.js';

export async function dev(
  word: string | undefined,
  options: Credentials & { port: number; protocol?: string; log?: string; open: boolean },
  command: string[],
): Promise<void> {
  const feed = new Feed(recorderFor(options.log, DEFAULT_LIMITS.logBytes));
  // The host records for the server, which would otherwise do it a second time.
  delete process.env.TSUGITE_LOG;
  const file =
    command.length === 0 && word !== undefined && statSync(word, { throwIfNoEntry: false })?.isFile()
      ? word
      : undefined;
  let target: Session['target'] | undefined;
  if (file === undefined) target = await readTarget(word, command, options);
  else if (SOURCE_FILE.test(file)) target = { file, source: findSource(file) };
  else {
    for await (const lines of readLog(file)) for (const { line } of lines) feed.add(line.trim());
    feed.publish({ type: 'status', status: { state: 'saved', target: file, generation: 0 } });
  }
  let session: Session | undefined;
  const { port } = await bind(
    createSite(feed, () => session),
    options.port,
    '127.0.0.1',
  );
  const url = `http://localhost:${port}/`;
  const endpoint = target && 'file' in target ? `${url}mcp` : undefined;
  session = target && new Session(target, feed, endpoint);
  session?.restart(options.protocol);
  console.error(`The development host is at ${url}${endpoint ? `\nA real host can connect to ${endpoint}` : ''}`);
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => Promise.resolve(session?.stop()).then(() => process.exit(0)));
  if (options.open && process.stderr.isTTY) (await (await import('open')).default(url)).on('error', () => {});
}
