export type { EndpointOptions } from '../endpoint/options.js';
export { type NodeHandler, toNodeHandler } from './node.js';
export { type HttpOptions, type HttpServer, serveHttp } from './serve.js';
