import { readUpTo } from '../../../base/body.js';
import { LONG_TEXT } from '../../../base/bytes.js';
import type { AnyServer } from '../../../server/catalogue/core.js';
import { Endpoint } from '../endpoint/endpoint.js';
import type { EndpointOptions } from '../endpoint/options.js';
import type { Exchange, Headers, Sink } from '../exchange.js';

export type { EndpointOptions } from '../endpoint/options.js';
export type { RateLimit } from '../guards/rate-limit.js';

/** A web-standard handler. `runtime` is what Bun, Deno or Hono passes second; it tells who is calling. */
export interface FetchHandler {
  (request: Request, runtime?: unknown): Promise<Response>;
  /** Lets running calls finish, by default for 3 s, then ends every open stream. */
  close(graceMs?: number): Promise<void>;
}

/** Makes a handler for Hono, Bun, Deno or Workers. */
export function toFetch(server: AnyServer, options: EndpointOptions = {}): FetchHandler {
  const endpoint = new Endpoint(server, options, 'toFetch()');
  const handler = (request: Request, runtime?: unknown): Promise<Response> =>
    new Promise((resolve, reject) => endpoint.handle(new FetchExchange(request, runtime as Runtime, resolve, reject)));
  return Object.assign(handler, { close: (graceMs?: number) => endpoint.close(graceMs) });
}

/** The second argument of Bun, of Deno, and of Hono on Node. */
interface Runtime {
  requestIP?(request: Request): { address: string } | null;
  timeout?(request: Request, seconds: number): void;
  remoteAddr?: { hostname?: string };
  incoming?: { socket?: { remoteAddress?: string } };
}

class FetchExchange implements Exchange {
  extraHeaders: Headers | undefined;
  caller: Exchange['caller'];
  #onAbort: (() => void)[] | undefined;
  #gone = false;

  constructor(
    readonly request: Request,
    readonly runtime: Runtime | undefined,
    readonly resolve: (response: Response) => void,
    readonly reject: (error: unknown) => void,
  ) {}

  get method(): string {
    return this.request.method;
  }

  get target(): string {
    const { url } = this.request;
    return url.slice(url.indexOf('/', 8));
  }

  get remoteAddress(): string | undefined {
    const { runtime } = this;
    return (
      runtime?.requestIP?.(this.request)?.address ??
      runtime?.remoteAddr?.hostname ??
      runtime?.incoming?.socket?.remoteAddress
    );
  }

  header(name: string): string | undefined {
    return this.request.headers.get(name) ?? (name === 'host' ? new URL(this.request.url).host : undefined);
  }

  describe(): ReturnType<Exchange['describe']> {
    return this.request;
  }

  read(limit: number, done: (text: string | undefined) => void, hold: (bytes: number) => boolean): void {
    const declared = Number(this.header('content-length') ?? Number.NaN);
    if (declared > limit) done(undefined);
    else
      (declared <= LONG_TEXT
        ? this.request.text()
        : readUpTo(this.request.body, limit, hold).then((blob) => blob?.text())
      )
        .then(done)
        .catch((error: unknown) => {
          this.#abort();
          this.reject(error);
        });
  }

  respond(status: number, body?: string): void {
    const type = body === undefined ? undefined : { 'content-type': 'application/json' };
    const sent = body && body.length >= LONG_TEXT ? new TextEncoder().encode(body) : body;
    this.resolve(new Response(sent, { status, headers: { ...type, ...this.extraHeaders } }));
  }

  stream(headers: Headers): Sink {
    const encoder = new TextEncoder();
    let controller: ReadableStreamDefaultController<Uint8Array> | undefined;
    const body = new ReadableStream<Uint8Array>(
      {
        start: (given) => {
          controller = given;
        },
        cancel: () => {
          controller = undefined;
          this.#abort();
        },
      },
      { highWaterMark: 0, size: (chunk) => chunk.length },
    );
    this.resolve(new Response(body, { headers: { ...headers, ...this.extraHeaders } }));
    return {
      write: (text) => controller?.enqueue(encoder.encode(text)),
      end() {
        controller?.close();
        controller = undefined;
      },
      destroy: () => {
        controller?.error(new Error('The client is not reading the stream.'));
        controller = undefined;
        this.#abort();
      },
      get backlog() {
        return Math.max(0, -(controller?.desiredSize ?? 0));
      },
    };
  }

  delegate(handler: (request: Request) => Promise<Response>): void {
    handler(this.request).then(this.resolve, this.reject);
  }

  onAbort(listener: () => void): void {
    if (this.#gone || this.request.signal.aborted) queueMicrotask(listener);
    if (!this.#onAbort) {
      this.#onAbort = [];
      this.request.signal.addEventListener('abort', () => this.#abort());
      // Bun drops a response that is quiet for 10 s, which is sooner than our comments come.
      if (this.runtime?.requestIP) this.runtime.timeout?.(this.request, 0);
    }
    this.#onAbort.push(listener);
  }

  #abort(): void {
    this.#gone = true;
    for (const listener of this.#onAbort?.splice(0) ?? []) listener();
  }
}
