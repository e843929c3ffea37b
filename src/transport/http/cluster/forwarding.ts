import type { Caller } from '../../../auth/caller.js';
import { pause } from '../../../base/eventually.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import { encodeError, type RequestId } from '../../../protocol/jsonrpc.js';
import { LIMITS } from '../../../protocol/limits.js';
import { hasSettled, SETTLING_MS, type SharedStorage, storeDown } from '../../../store/store.js';
import { addHeaders, type Exchange, type Headers, rejectForNow, type Sink } from '../exchange.js';
import { type Access, requestOf } from '../guards/access.js';

/** A request that has passed the gate and `auth`, on its way to the instance that holds what it is about. */
interface Forwarded {
  type: 'request';
  id: string;
  method: string;
  url: string;
  /** Without the credential. */
  headers: Record<string, string>;
  caller: Caller | undefined;
  address: string | undefined;
  body: string;
}

/** A part of the response. Messages can be lost, so each has a number, and a beat has only that. */
interface Part {
  type: 'response';
  id: string;
  number: number;
  headers?: Headers;
  status?: number;
  text?: string;
  stream?: boolean;
  end?: boolean;
}

/** The client is still there, or with `gone` is not. */
type Presence = { type: 'client'; id: string; gone?: boolean };

const BEAT_MS = 1000;
/** Longer than a handler is likely to keep the event loop busy, if its instance is still listening. */
const SILENCE_MS = 60_000;

const LOST = 'The server that was handling this request was lost. Its work may be partly done, and was not repeated.';

export function lostRequest(id: RequestId | undefined): string {
  return encodeError(id, new ProtocolError(CODES.internal, LOST));
}

/** Carries whole HTTP exchanges between instances, so that a waiting handler or a stream stays where it is. */
export class Forwarding {
  readonly #sent = new Map<string, (part: Part) => void>();
  readonly #received = new Map<string, RemoteExchange>();

  constructor(
    readonly shared: SharedStorage,
    readonly access: Access | undefined,
    serve: (exchange: Exchange, body: string) => void,
  ) {
    shared.on<Part>('response', (part) => this.#sent.get(part.id)?.(part));
    shared.on<Forwarded>('request', (request, from) => {
      if (this.#received.has(request.id)) return;
      const exchange = new RemoteExchange(request, from, shared, () => this.#received.delete(request.id));
      this.#received.set(request.id, exchange);
      serve(exchange, request.body);
    });
    shared.on<Presence>('client', ({ id, gone }, from) => {
      const exchange = this.#received.get(id);
      if (exchange) exchange.hear(gone);
      // The end of the response was lost, or the request was.
      else if (!gone) shared.send<Part>(from, { type: 'response', id, number: -1 }).catch(() => {});
    });
  }

  /** Has `owner` answer. If that instance is gone, `instead` is called, and nothing has been sent. */
  async forward(
    exchange: Exchange,
    owner: string,
    body: string,
    requestId: RequestId | undefined,
    instead: () => void,
  ): Promise<void> {
    const id = crypto.randomUUID();
    const { url, headers } = requestOf(exchange, this.access);
    let [next, heardAt] = [0, Date.now()];
    let sink: Sink | undefined;
    let beat: ReturnType<typeof setInterval> | undefined;
    const tell = (gone?: boolean): Promise<number> => this.shared.send<Presence>(owner, { type: 'client', id, gone });
    const finish = (): boolean => {
      clearInterval(beat);
      return this.#sent.delete(id);
    };
    const lose = (): void => {
      if (!finish()) return;
      tell(true).catch(() => {});
      if (!sink) exchange.respond(requestId === undefined ? 503 : 200, lostRequest(requestId));
      else {
        // A client with a session resumes the stream.
        if (requestId !== undefined) sink.write(`data: ${lostRequest(requestId)}\n\n`);
        sink.end();
      }
    };
    this.#sent.set(id, (part) => {
      heardAt = Date.now();
      if (part.number !== next++ || (sink?.backlog ?? 0) > 2 * LIMITS.backlogBytes) return lose();
      if (part.headers) addHeaders(exchange, part.headers);
      if (part.stream) sink = exchange.stream({});
      if (part.status) exchange.respond(part.status, part.text);
      else if (part.text) sink?.write(part.text);
      if (part.end) sink?.end();
      if (part.end || part.status) finish();
      return undefined;
    });

    const delivered = await this.#deliver(owner, {
      type: 'request',
      id,
      method: exchange.method,
      url: url.href,
      headers: Object.fromEntries(headers),
      caller: exchange.caller,
      address: exchange.remoteAddress,
      body,
    });
    if (!this.#sent.has(id)) return;
    if (delivered === 'gone' || (delivered === 'down' && next === 0)) {
      finish();
      if (delivered === 'gone') instead();
      else rejectForNow(exchange, storeDown(), requestId);
      return;
    }
    exchange.onAbort(() => finish() && tell(true).catch(() => {}));
    beat = setInterval(() => {
      if (Date.now() - heardAt > SILENCE_MS) lose();
      else tell().then((receivers) => receivers === 0 && lose(), lose);
    }, BEAT_MS);
  }

  /** Rides out a restart of the store. A state or an answer works only once, so sending it twice does no harm. */
  async #deliver(owner: string, request: Forwarded): Promise<'sent' | 'gone' | 'down'> {
    for (const until = Date.now() + SETTLING_MS; ; await pause(100)) {
      const receivers = await this.shared.send(owner, request).catch(() => undefined);
      if (receivers) return 'sent';
      const isLate = Date.now() > until;
      if (receivers === 0 && (isLate || hasSettled(this.shared))) return 'gone';
      if (isLate) return 'down';
    }
  }
}

/** The owner's end of a forwarded exchange. */
class RemoteExchange implements Exchange {
  readonly target = '';
  readonly remoteAddress: string | undefined;
  readonly method: string;
  readonly caller: Caller | undefined;
  extraHeaders: Headers | undefined;
  readonly #onAbort: (() => void)[] = [];
  readonly #silence: ReturnType<typeof setInterval>;
  #missed = 0;
  #number = 0;
  #ended = false;

  constructor(
    readonly request: Forwarded,
    readonly from: string,
    readonly shared: SharedStorage,
    readonly forget: () => void,
  ) {
    this.method = request.method;
    this.caller = request.caller;
    this.remoteAddress = request.address;
    this.#silence = setInterval(() => ++this.#missed > 10 && this.hear(true), BEAT_MS);
  }

  hear(gone: boolean | undefined): void {
    this.#missed = 0;
    this.#send(gone ? { end: true } : {});
    if (gone) for (const listener of this.#onAbort.splice(0)) listener();
  }

  header(name: string): string | undefined {
    return this.request.headers[name];
  }

  describe(): ReturnType<Exchange['describe']> {
    return { url: this.request.url, headers: Object.entries(this.request.headers) };
  }

  read(_: number, done: (text: string) => void): void {
    done(this.request.body);
  }

  respond(status: number, text?: string): void {
    this.#send({ status, text, headers: this.extraHeaders });
  }

  stream(headers: Headers): Sink {
    this.#send({ stream: true, headers: { ...headers, ...this.extraHeaders } });
    const end = (): void => this.#send({ end: true });
    return { write: (text) => this.#send({ text }), end, destroy: end, backlog: 0 };
  }

  delegate(): void {
    this.respond(404);
  }

  onAbort(listener: () => void): void {
    this.#onAbort.push(listener);
  }

  #send(part: Partial<Part>): void {
    if (this.#ended) return;
    this.shared
      .send<Part>(this.from, { ...part, type: 'response', id: this.request.id, number: this.#number++ })
      .catch(() => {});
    if (!part.end && !part.status) return;
    this.#ended = true;
    clearInterval(this.#silence);
    this.forget();
  }
}
