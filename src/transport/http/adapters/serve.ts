import { createServer } from 'node:http';
import { checkCount, checkOptions } from '../../../base/options.js';
import type { AnyServer } from '../../../server/catalogue/core.js';
import { markServing } from '../../serving.js';
import { Endpoint } from '../endpoint/endpoint.js';
import { ENDPOINT_OPTIONS, type EndpointOptions } from '../endpoint/options.js';
import { isLoopback, needsAuth } from '../guards/gate.js';
import { bind } from './bind.js';
import { nodeHandler } from './node.js';
import { closeOnSignal } from './signals.js';

export interface HttpOptions extends EndpointOptions {
  /** Default: 3000. With 0, the system picks a free one. */
  port?: number;
  /** The interface to listen on. Default: `127.0.0.1`. Any beyond loopback needs `auth`. */
  host?: string;
  /** How long running calls get after SIGTERM or SIGINT. Default: 25,000, within the 30 s that orchestrators allow. */
  shutdownMs?: number;
}

export interface HttpServer {
  /** The endpoint, such as `http://127.0.0.1:3000/mcp`. */
  readonly url: string;
  /** Stops listening, lets running calls finish, by default for 3 s, and closes every connection. */
  close(graceMs?: number): Promise<void>;
}

/** Longer than the 60 s after which common load balancers drop an idle connection, so that they close first. */
const KEEP_ALIVE_MS = 65_000;

/** Listens for HTTP requests. */
export async function serveHttp(server: AnyServer, options: HttpOptions = {}): Promise<HttpServer> {
  checkOptions(options, ['port', 'host', 'shutdownMs', ...ENDPOINT_OPTIONS], 'serveHttp()');
  const { port = 3000, host = '127.0.0.1', path = '/mcp', shutdownMs = 25_000, ...rest } = options;
  checkCount(shutdownMs, 'serveHttp(): shutdownMs', 0);
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new TypeError(`serveHttp(): port must be a number from 0 to 65535, and is ${JSON.stringify(port)}.`);
  if (!isLoopback(host) && rest.auth === undefined)
    throw new TypeError(needsAuth(`Listening on ${host || 'every interface'}`));
  markServing('http', server);
  const http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  // First, so that a busy port starts and closes nothing, and the program can try another.
  const bound = await bind(http, port, host);
  let endpoint: Endpoint | undefined;
  let closed: Promise<void> | undefined;
  let forgetSignals: (() => void) | undefined;
  try {
    endpoint = new Endpoint(server, { ...rest, path }, 'serveHttp()', () => close(shutdownMs));
    http.on('request', nodeHandler(endpoint));
    await endpoint.service.extensions.starting;
  } catch (error) {
    http.close();
    await endpoint?.close(0);
    http.closeAllConnections();
    throw error;
  }
  const address = /^(?:0\.0\.0\.0|::)$/.test(bound.address) ? '127.0.0.1' : bound.address;

  async function stop(graceMs: number | undefined): Promise<void> {
    forgetSignals?.();
    const stopped = new Promise((resolve) => http.close(resolve));
    await endpoint?.close(graceMs);
    // Each connection goes once its last reply has left, and one that is not read goes anyway.
    const idle = setInterval(() => http.closeIdleConnections(), 5);
    const all = setTimeout(() => http.closeAllConnections(), 500);
    await stopped;
    clearInterval(idle);
    clearTimeout(all);
  }

  function close(graceMs?: number): Promise<void> {
    closed ??= stop(graceMs);
    return closed;
  }

  forgetSignals = closeOnSignal(() => close(shutdownMs));

  return {
    url: `http://${address.includes(':') ? `[${address}]` : address}:${bound.port}${path}`,
    close,
  };
}
