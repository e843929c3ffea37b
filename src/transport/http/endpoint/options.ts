import { checkOptions } from '../../../base/options.js';
import { replayFault } from '../../../extensions/reruns/rerun.js';
import type { Core } from '../../../server/catalogue/core.js';
import type { Store } from '../../../store/store.js';
import type { LogOption } from '../../wirelog/recorder.js';
import type { GateOptions } from '../guards/gate.js';
import { checkRateLimit, type RateLimit } from '../guards/rate-limit.js';
import type { Identify } from './routes.js';

export interface EndpointOptions extends GateOptions, LogOption {
  /** The only path that is served. `serveHttp` defaults to `/mcp`; the handlers serve what is routed to them. */
  path?: string;
  /** Also serves each app to browsers, at `/apps/<name>/`. With `auth`, it needs `identify`. */
  pages?: boolean | { identify: Identify };
  /** Lets several instances serve as one. Default: this instance's memory. */
  store?: Store;
  /** Seals the state of `replay` tools: 32 or more random characters. Of several, the first seals and each opens. */
  secret?: string | string[];
  rateLimit?: RateLimit;
  /** The path that tells a load balancer whether to send requests here. Default: `/health`. */
  health?: string | false;
  /** Writes each request and each error to stderr as a line of JSON. */
  jsonLogs?: boolean;
}

export const ENDPOINT_OPTIONS = [
  'path',
  'pages',
  'hosts',
  'origins',
  'auth',
  'log',
  'store',
  'secret',
  'rateLimit',
  'health',
  'jsonLogs',
];

const SHORTEST_SECRET = 32;

/** Refuses at start-up what would otherwise fail, or be open, on the first request. */
export function checkEndpointOptions(options: EndpointOptions, { catalogue }: Core, where: string): void {
  checkOptions(options, ENDPOINT_OPTIONS, where);
  const { path, health, pages, auth, store, secret, rateLimit } = options;
  for (const [name, value] of Object.entries({ path, health: health || undefined }))
    if (value !== undefined && !/^\/[^?#]*$/.test(value)) throw new TypeError(`${where}: ${name} must start with /.`);
  if (store !== undefined && typeof store?.open !== 'function')
    throw new TypeError(`${where}: store takes redisStore(url), from 'tsugite/redis'.`);
  if (rateLimit !== undefined) checkRateLimit(rateLimit, where);
  const secrets = [secret ?? []].flat();
  if (secrets.some((one) => typeof one !== 'string' || one.length < SHORTEST_SECRET))
    throw new TypeError(
      `${where}: secret needs ${SHORTEST_SECRET} or more random characters. Make one with: openssl rand -hex 32`,
    );
  const verifies = typeof auth === 'object';
  if (pages && (pages === true ? verifies : typeof pages.identify !== 'function'))
    throw new TypeError(
      `${where}: browsers send no token, so pages needs a way to tell their user: pages: { identify: (request) => ({ subject, scopes }) }.`,
    );
  for (const entry of catalogue) {
    if (entry.scopes && !verifies)
      throw new TypeError(
        `The ${entry.kind} "${entry.key}" has scopes, which cannot be checked over HTTP without auth.`,
      );
    const fault = entry.kind === 'tool' && replayFault(entry, { secrets, shared: store });
    if (fault) throw new TypeError(fault);
  }
}
