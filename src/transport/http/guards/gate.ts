import type { Auth } from '../../../auth/auth.js';
import { checkStrings } from '../../../base/options.js';
import { addHeaders, type Exchange, reject } from '../exchange.js';

export interface GateOptions {
  /** The names that clients reach the server by, besides loopback: `mcp.example.com` or `*.example.com`. */
  hosts?: string[];
  /** The web pages that may call the server from a browser, such as `https://app.example.com`. */
  origins?: string[];
  /** Serving beyond loopback needs this: one from `tsugite/auth`, or `'none'` to let in anyone who can reach the server. */
  auth?: Auth | 'none';
}

const LOOPBACK = /^(?:localhost|(?:::ffff:)?127(?:\.\d{1,3}){3}|::1|\[::1\])$/i;
const IP_ADDRESS = /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]+\])$/;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

export function needsAuth(what: string): string {
  return `${what} would let other machines use this server. Give it an auth from 'tsugite/auth'. If anyone who can reach it may use it, say so with auth: 'none' (--auth none on the command line).`;
}

function withoutPort(host: string): string {
  return host.toLowerCase().replace(/:\d*$/, '');
}

/** Keeps out other machines, and the web pages that a browser on this one has open. */
export class Gate {
  readonly #hosts: string[];
  readonly #origins: string[];
  readonly #open: boolean;
  /** The last Host header that passed. Nearly every request repeats it. */
  #knownHost: string | undefined;

  constructor({ hosts = [], origins = [], auth }: GateOptions) {
    checkStrings(hosts, 'hosts');
    checkStrings(origins, 'origins');
    if (auth !== undefined && auth !== 'none' && typeof auth?.verify !== 'function')
      throw new TypeError("auth takes apiKeys(), oauth() or bearer() from 'tsugite/auth', or 'none'.");
    const misspelt = hosts.find((host) => !/^(?:\*\.)?[^/*\s]+$/.test(host));
    if (misspelt !== undefined) throw new TypeError(`hosts takes names such as mcp.example.com, not "${misspelt}".`);
    const resource = typeof auth === 'object' ? auth.oauth?.resource : undefined;
    this.#hosts = [...hosts, ...(resource ? [new URL(resource).host] : [])].map(withoutPort);
    this.#origins = origins.map(toOrigin);
    this.#open = auth !== undefined;
    const remote = this.#hosts.find((host) => !isLoopback(host));
    if (remote && !this.#open) throw new TypeError(needsAuth(`The host ${remote}`));
    if (this.#origins.includes('*') && !this.#open) throw new TypeError(needsAuth("The origin '*'"));
  }

  /** Whether the request may go on. If not, it has been answered. */
  admits(exchange: Exchange): boolean {
    const refusal = this.#refusal(exchange);
    if (refusal) reject(exchange, 403, refusal);
    return !refusal;
  }

  #refusal(exchange: Exchange): string | undefined {
    const host = exchange.header('host') ?? '';
    if (host !== this.#knownHost) {
      const name = withoutPort(host);
      if (!this.#allowsHost(name)) return `The host "${name}" is not allowed. To allow it, add it to the hosts option.`;
      this.#knownHost = host;
    }
    // Another machine can claim any Host, and Express and Bun listen on every interface unless told not to.
    const address = this.#open ? undefined : exchange.remoteAddress;
    if (address !== undefined && address !== '127.0.0.1' && !isLoopback(address))
      return needsAuth(`Serving ${address}`);
    const origin = exchange.header('origin');
    if (origin === undefined) return undefined;
    if (this.#origins.includes(origin) || this.#origins.includes('*')) {
      addHeaders(exchange, {
        'access-control-allow-origin': origin,
        'access-control-expose-headers': 'mcp-session-id, www-authenticate, retry-after',
        vary: 'origin',
      });
      return undefined;
    }
    // These get no CORS headers, so a browser lets through only a page of the server's own origin.
    const from = /^https?:\/\/(.+)$/.exec(origin)?.[1] ?? '';
    if (from === host.toLowerCase() || (isLoopback(withoutPort(from)) && isLoopback(withoutPort(host))))
      return undefined;
    return `The origin "${origin}" is not allowed. To allow it, add it to the origins option.`;
  }

  #allowsHost(name: string): boolean {
    // DNS rebinding needs a name, so an address is safe once other machines are welcome.
    if (isLoopback(name) || (this.#open && IP_ADDRESS.test(name))) return true;
    return this.#hosts.some((host) => (host.startsWith('*.') ? name.endsWith(host.slice(1)) : name === host));
  }
}

function toOrigin(given: string): string {
  if (given === '*') return given;
  if (!/^[\w+.-]+:\/\/[^/*]+\/?$/.test(given))
    throw new TypeError(`origins takes origins such as https://app.example.com, not "${given}".`);
  return given.startsWith('http') ? new URL(given).origin : given.replace(/\/$/, '');
}
