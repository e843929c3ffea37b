export { type NodeHandler, toNodeHandler } from './node.js';
export type { EndpointOptions } from './options.js';
export { type HttpOptions, type HttpServer, serveHttp } from './serve.js';
