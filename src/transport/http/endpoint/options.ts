import { checkOptions } from '../../../base/options.js';
import type { PagesOption } from '../../../extensions/app-option/pages.js';
import type { Core } from '../../../server/catalogue/core.js';
import { checkServiceOptions, SERVICE_OPTIONS, type ServiceOptions } from '../../../server/runtime/service.js';
import type { LogOption } from '../../wirelog/recorder.js';
import type { GateOptions } from '../guards/gate.js';
import { checkRateLimit, type RateLimit } from '../guards/rate-limit.js';

export interface EndpointOptions extends GateOptions, ServiceOptions, LogOption, PagesOption {
  /** The only path that is served. `serveHttp` defaults to `/mcp`; the handlers serve what is routed to them. */
  path?: string;
  rateLimit?: RateLimit;
  /** The path that tells a load balancer whether to send requests here. Default: `/health`. */
  health?: string | false;
}

export const HEALTH_PATH = '/health';

export const ENDPOINT_OPTIONS = [
  'path',
  'pages',
  'hosts',
  'origins',
  'auth',
  'log',
  'rateLimit',
  'health',
  ...SERVICE_OPTIONS,
];

/** Refuses at start-up what would otherwise fail, or be open, on the first request. */
export function checkEndpointOptions(options: EndpointOptions, { catalogue }: Core, where: string): void {
  checkOptions(options, ENDPOINT_OPTIONS, where);
  checkServiceOptions(options, where);
  const { path, health = HEALTH_PATH, auth, rateLimit } = options;
  for (const [name, value] of Object.entries({ path, health: health || undefined }))
    if (value !== undefined && !/^\/[^?#]*$/.test(value)) throw new TypeError(`${where}: ${name} must start with /.`);
  if (rateLimit !== undefined) checkRateLimit(rateLimit, where);
  const shadowed = [path, health].find((taken) => taken && catalogue.extensions.routes.has(taken));
  if (shadowed)
    throw new TypeError(
      `${where}: an extension's route is at ${shadowed}, where the option path or health is. Change one.`,
    );
  const [scoped] = typeof auth === 'object' ? [] : catalogue.scoped();
  if (scoped) throw new TypeError(`The ${scoped[0]} has scopes, which cannot be checked over HTTP without auth.`);
}
