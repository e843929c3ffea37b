import { processWide } from '../base/copies.js';
import type { AnyServer } from '../server/catalogue/core.js';

export type Transport = 'stdio' | 'http' | 'custom';

/** The transports that this process has started serving on, each with its first server. */
export function serving(): Map<Transport, AnyServer> {
  return processWide('serving', () => new Map());
}

/** Notes a transport, and tells whether it is the first of its kind. */
export function markServing(transport: Transport, server: AnyServer): boolean {
  const first = !serving().has(transport);
  if (first) serving().set(transport, server);
  return first;
}

/** The server that a file default-exports, unless the file serves itself. It complains if the file does neither. */
export function leftToServe(exported: unknown, file: string): AnyServer | undefined {
  if (serving().size > 0) return undefined;
  if (isServer(exported)) return exported;
  // It may still start serving from a callback.
  process.once('beforeExit', () => {
    if (serving().size > 0) return;
    console.error(
      `tsugite: ${file} served nothing. End it with "export default server", where server is an McpServer.`,
    );
    process.exitCode = 2;
  });
  return undefined;
}

export function isServer(value: unknown): value is AnyServer {
  return typeof value === 'object' && value !== null && Symbol.for('tsugite.core') in value;
}
