import type { AnyServer } from '../server/core.js';

export type Transport = 'stdio' | 'http';

/** Registered, because `tsugite run` and the file that it runs may hold different copies of this package. */
const SERVING = Symbol.for('tsugite.serving');

/** The transports that this process has started serving on, each with its first server. */
export function serving(): Map<Transport, AnyServer> {
  const holder = globalThis as { [SERVING]?: Map<Transport, AnyServer> };
  holder[SERVING] ??= new Map();
  return holder[SERVING];
}

/** Notes a transport, and tells whether it is the first of its kind. */
export function markServing(transport: Transport, server: AnyServer): boolean {
  const first = !serving().has(transport);
  if (first) serving().set(transport, server);
  return first;
}
