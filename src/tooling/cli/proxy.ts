import { importEntry, OWN_ROOT } from '../../loader/package.js';
import { prepareToServe, type ServeOptions, type Sources, serve } from './serve.js';
import { type Credentials, readTarget } from './targets.js';

export async function proxy(
  word: string | undefined,
  options: ServeOptions & Credentials & { shared?: boolean },
  command: string[],
): Promise<void> {
  prepareToServe(options);
  const target = await readTarget(word, command, options);
  // A tsugite server behind the proxy would record everything a second time.
  const upstream = 'url' in target ? target : { ...target, env: { ...target.env, TSUGITE_LOG: '' } };
  const server = await (await importEntry<Sources>(OWN_ROOT, 'tsugite/sources')).fromServer(upstream, {
    shared: options.shared,
  });
  await serve(server, OWN_ROOT, options);
}
