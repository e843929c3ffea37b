import type { IncomingMessage, ServerResponse } from 'node:http';
import { LONG_TEXT, type Pieces } from '../../../base/bytes.js';
import type { AnyServer } from '../../../server/catalogue/core.js';
import { Endpoint } from '../endpoint/endpoint.js';
import type { EndpointOptions } from '../endpoint/options.js';
import { type Exchange, type Headers, reject, type Sink } from '../exchange.js';

/** Handles a request of node:http, Express or Fastify. `body` is for a framework that has read it already. */
export interface NodeHandler {
  (request: IncomingMessage, response: ServerResponse, body?: unknown): void;
  /** Lets running calls finish, by default for 3 s, then ends every open stream. */
  close(graceMs?: number): Promise<void>;
}

/** Makes a handler to mount in an existing Node server. */
export function toNodeHandler(server: AnyServer, options: EndpointOptions = {}): NodeHandler {
  return nodeHandler(new Endpoint(server, options, 'toNodeHandler()'));
}

export function nodeHandler(endpoint: Endpoint): NodeHandler {
  const handler = (request: IncomingMessage, response: ServerResponse, body?: unknown): void =>
    // Express passes its `next` here.
    endpoint.handle(new NodeExchange(request, response, typeof body === 'function' ? undefined : body));
  return Object.assign(handler, { close: (graceMs?: number) => endpoint.close(graceMs) });
}

const toSend = (text: string): string | Buffer => (text.length < LONG_TEXT ? text : Buffer.from(text));

class NodeExchange implements Exchange {
  extraHeaders: Headers | undefined;
  caller: Exchange['caller'];

  constructor(
    readonly request: IncomingMessage & { body?: unknown; originalUrl?: string; baseUrl?: string },
    readonly response: ServerResponse,
    readonly body: unknown,
  ) {}

  get method(): string {
    return this.request.method ?? '';
  }

  get target(): string {
    return this.request.originalUrl ?? this.request.url ?? '';
  }

  get mountPath(): string | undefined {
    return this.request.baseUrl;
  }

  get remoteAddress(): string | undefined {
    return this.request.socket.remoteAddress;
  }

  header(name: string): string | undefined {
    const { headers } = this.request;
    return (headers[name] ?? (name === 'host' ? headers[':authority'] : undefined)) as string | undefined;
  }

  describe(): ReturnType<Exchange['describe']> {
    const { request, target } = this;
    const origin = `${'encrypted' in request.socket ? 'https' : 'http'}://${this.header('host')}`;
    const headers = Object.entries(request.headers).flatMap(([name, values = []]) =>
      name.startsWith(':') ? [] : [values].flat().map((value): [string, string] => [name, value]),
    );
    return { url: target.startsWith('/') ? origin + target : target, headers };
  }

  read(limit: number, done: (text: string | undefined) => void, hold: (bytes: number) => boolean): void {
    const { request } = this;
    if (this.body !== undefined || request.readableEnded) {
      const body = this.body ?? request.body ?? '';
      const text = typeof body === 'string' || Buffer.isBuffer(body) ? String(body) : JSON.stringify(body);
      done(Buffer.byteLength(text) > limit ? undefined : text);
      return;
    }
    const declared = Number(request.headers['content-length']);
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    // The rest of a refused body is read and thrown away, or the client would never see the answer.
    const finish = (whole: Buffer[] | undefined): void => {
      chunks = undefined;
      done(whole && (whole.length === 1 ? (whole[0] as Buffer) : Buffer.concat(whole)).toString());
    };
    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) finish(undefined);
      else if (size === declared) finish(chunks);
      else if (!hold(chunk.length)) finish(undefined);
    });
    if (declared > limit) finish(undefined);
    else if (!(declared > 0)) request.on('end', () => chunks && finish(chunks));
  }

  respond(status: number, text?: string, pieces?: Pieces): void {
    const { response, extraHeaders } = this;
    // A framework's own timeout may have answered already.
    if (response.headersSent) return;
    if (text === undefined) {
      response.writeHead(status, extraHeaders).end();
      return;
    }
    const body = pieces ?? [toSend(text)];
    let bytes = 0;
    for (const piece of body) bytes += Buffer.byteLength(piece);
    const headers = { 'content-type': 'application/json', 'content-length': bytes };
    response.writeHead(status, extraHeaders ? { ...headers, ...extraHeaders } : headers);
    if (!pieces) response.end(body[0]);
    else {
      response.cork();
      for (const piece of pieces) response.write(piece);
      response.end();
    }
  }

  stream(headers: Headers): Sink {
    const { response } = this;
    if (!response.headersSent) response.writeHead(200, { ...headers, ...this.extraHeaders });
    return {
      write(text) {
        if (response.writableEnded) return;
        response.write(toSend(text));
        // Node holds writes until the next tick, which a handler in a busy loop never reaches.
        response.socket?.uncork();
      },
      end: () => response.end(),
      destroy: () => response.destroy(),
      get backlog() {
        return response.writableLength;
      },
    };
  }

  delegate(handler: (request: Request) => Promise<Response>): void {
    const { request, response } = this;
    if (request.readableEnded) {
      reject(this, 500, 'A body parser has read this request. Mount the handler ahead of it.');
      return;
    }
    request.url = this.target;
    void import('@hono/node-server').then(({ getRequestListener }) =>
      getRequestListener(handler, { overrideGlobalObjects: false })(request, response),
    );
  }

  onClose(listener: () => void): void {
    if (this.response.destroyed) queueMicrotask(listener);
    else this.response.once('close', listener);
  }

  onAbort(listener: () => void): void {
    const { response } = this;
    if (response.destroyed) queueMicrotask(listener);
    else response.on('close', () => response.writableEnded || listener());
  }
}
