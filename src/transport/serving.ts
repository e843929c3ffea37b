export type Transport = 'stdio' | 'http';

/** Registered, because `tsugite run` and the file that it runs may hold different copies of this package. */
const SERVING = Symbol.for('tsugite.serving');

/** The transports that this process has started serving on. */
export function serving(): Set<Transport> {
  const holder = globalThis as { [SERVING]?: Set<Transport> };
  holder[SERVING] ??= new Set();
  return holder[SERVING];
}

/** Notes a transport, and tells whether it is the first of its kind. */
export function markServing(transport: Transport): boolean {
  const first = !serving().has(transport);
  serving().add(transport);
  return first;
}
