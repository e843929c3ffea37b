import {
  Client,
  type ClientOptions,
  type Implementation,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../base/errors.js';
import { VERSION } from '../../base/version.js';
import type { Observer } from '../wirelog/record.js';
import { type Lists, readLists } from './lists.js';
import { observedFetch } from './observed-fetch.js';
import { type Program, ProgramTransport } from './program.js';
import { pinRevision } from './revision.js';

/** A server to reach: at a URL, or by starting a program. */
export type Target = { url: string; headers?: Record<string, string> } | Program;

export interface TargetOptions extends Pick<ClientOptions, 'capabilities' | 'listChanged'> {
  /** Default: the newest revision that the server speaks. */
  protocol?: string;
  /** Is told each message, and each line of a program's stderr. */
  observe?: Observer;
  /** Sets the client's handlers before it connects. */
  prepare?(client: Client, transport: Transport): void;
}

/** Timers cannot wait longer. A person decides when to give up. */
export const NO_TIMEOUT = 2 ** 31 - 1;

/** An older server may ignore `server/discover`. After this long it is sent `initialize`. */
const PROBE_MS = 5000;

/** How long a server gets to confirm the end of a session. */
const GOODBYE_MS = 2000;

export function describeTarget(target: Target): string {
  return 'url' in target ? target.url : [target.command, ...(target.args ?? [])].join(' ');
}

export function transportFor(target: Target, observe?: Observer): Transport {
  if (!('url' in target)) return new ProgramTransport(target, observe);
  return new StreamableHTTPClientTransport(new URL(target.url), {
    requestInit: { headers: target.headers },
    fetch: observe && ((url, init) => observedFetch(observe, url, init)),
  });
}

/** Connects the official client to any server, of either era. */
export async function connectTarget(
  target: Target,
  { protocol, prepare, observe, ...options }: TargetOptions = {},
): Promise<Client> {
  async function attempt(negotiation: ClientOptions): Promise<Client> {
    const client = new Client(
      { name: 'tsugite', version: VERSION },
      { ...negotiation, ...options, listMaxPages: 100_000, inputRequired: { maxRounds: 1000 } },
    );
    const transport = transportFor(target, observe);
    prepare?.(client, transport);
    await client.connect(transport).catch(async (error: unknown) => {
      await transport.close();
      throw error;
    });
    return client;
  }

  const pinned = protocol === undefined ? undefined : pinRevision(protocol);
  try {
    if (pinned) return await attempt(pinned);
    const probe = 'url' in target ? undefined : { timeoutMs: PROBE_MS };
    // Some older servers exit on any request that comes before `initialize`.
    return await attempt({ versionNegotiation: { mode: 'auto', probe } }).catch((error: unknown) =>
      'url' in target ? Promise.reject(error) : attempt({}),
    );
  } catch (error) {
    throw new Error(`Could not connect to ${describeTarget(target)}: ${rootCause(error)}`, { cause: error });
  }
}

/** Ends the session too, where the server keeps one. */
export async function disconnect(client: Client): Promise<void> {
  const { transport } = client;
  if (transport instanceof StreamableHTTPClientTransport) {
    // Closing aborts the request.
    const giveUp = setTimeout(() => void transport.close(), GOODBYE_MS);
    await transport.terminateSession().catch(() => {});
    clearTimeout(giveUp);
  }
  await client.close();
}

export function rootCause(error: unknown): string {
  const { cause, data, code } = error as { cause?: unknown; data?: { cause?: unknown }; code?: unknown };
  if ((error as { status?: number }).status === 401 || (error as Error).name === 'UnauthorizedError')
    return 'it needs a token that it accepts (--token)';
  if (code === 'ENOENT') return 'there is no such program';
  if (code === 'ECONNREFUSED') return 'nothing is listening there';
  return (cause ?? data?.cause) ? rootCause(cause ?? data?.cause) : messageOf(error);
}

/** Connects just long enough to learn what a server is and has. */
export async function inspectTarget(
  target: Target,
  options?: TargetOptions,
): Promise<Lists & { info: Implementation | undefined }> {
  const client = await connectTarget(target, options);
  const info = client.getServerVersion();
  return { info, ...(await readLists(client).finally(() => disconnect(client))) };
}
