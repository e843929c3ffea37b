export type { Identify } from '../../../extensions/app-option/pages.js';
export type { EndpointOptions } from '../endpoint/options.js';
export type { RateLimit } from '../guards/rate-limit.js';
export { type NodeHandler, toNodeHandler } from './node.js';
export { type HttpOptions, type HttpServer, serveHttp } from './serve.js';
