import { type Identity, ownerOf, toCaller } from '../auth/caller.js';
import { byteLength } from '../base/bytes.js';
import { checkOptions } from '../base/options.js';
import { CODES, invalidRequest, ProtocolError } from '../protocol/errors.js';
import { classify, parseLimited, tooLarge } from '../protocol/jsonrpc.js';
import { anonymousPeer } from '../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE } from '../protocol/revisions.js';
import { type AnyServer, type Core, coreOf } from '../server/catalogue/core.js';
import type { Channel } from '../server/contract/channel.js';
import { isBytes } from '../server/contract/content.js';
import type { HttpRequest } from '../server/contract/context.js';
import { dispatch, refuse } from '../server/dispatch/dispatch.js';
import { Connection } from '../server/runtime/connection.js';
import {
  checkServiceOptions,
  RunningService,
  SERVICE_OPTIONS,
  type ServiceOptions,
} from '../server/runtime/service.js';
import { stopOnCrash } from './process.js';
import { markServing } from './serving.js';

export interface TransportOptions extends ServiceOptions {
  /** Every client is the user who started the process, who has every scope and sees every error. Default: `false`. */
  local?: boolean;
}

/** One client, as your transport knows it. */
export interface TransportClient {
  /** Sends one message to it. One that is `expendable`, such as a log line, may be dropped if it is not reading. */
  send(json: string, expendable: boolean): unknown;
  /** Who it is, if you have verified that. */
  auth?: Identity;
  /** Where it is, if on a network. Without `auth`, callers' shares go by this. */
  address?: string;
  /** What handlers get as `ctx.request`, such as a WebSocket's upgrade request. Leave the credential out. */
  request?: HttpRequest;
}

export interface TransportConnection {
  /** Hands over one message from the client. It never throws. */
  receive(json: string | Uint8Array | ArrayBuffer): void;
  /** Says that the client has gone, which cancels its calls. */
  close(): void;
}

export interface TransportServer {
  connect(client: TransportClient): TransportConnection;
  /** Lets running calls finish, by default for 3 s, then closes every connection, the extensions and the store. */
  close(graceMs?: number): Promise<void>;
}

/** Serves over anything that carries whole messages both ways, such as a WebSocket or a `MessagePort`. */
export async function serveTransport(server: AnyServer, options: TransportOptions = {}): Promise<TransportServer> {
  const core = coreOf(server, 'serveTransport()');
  checkOptions(options, ['local', ...SERVICE_OPTIONS], 'serveTransport()');
  checkServiceOptions(options, 'serveTransport()');
  markServing('custom', server);
  return openTransport(core, options);
}

/** @internal The same for a client in this process, which does not count as serving. */
export async function openTransport(core: Core, options: TransportOptions): Promise<TransportServer> {
  const service = new RunningService(core, options.local === true, options);
  const links = new Set<Link>();
  const close = (graceMs?: number): Promise<void> =>
    service.close(graceMs, () => {
      forgetCrash();
      for (const link of links) link.close();
    });
  const forgetCrash = stopOnCrash({ report: service.report, stop: close });
  await service.extensions.starting?.catch(async (error: unknown) => {
    await close(0);
    throw error;
  });
  return {
    connect(client) {
      checkOptions(client, ['send', 'auth', 'address', 'request'], 'connect()');
      if (typeof client.send !== 'function') throw new TypeError('connect() needs send: (json) => ….');
      const link: Link = new Link(service, client, () => links.delete(link));
      links.add(link);
      return { receive: (json) => link.receive(json), close: () => link.close() };
    },
    close,
  };
}

class Link implements Channel {
  readonly streams = true;
  readonly auth: Channel['auth'];
  readonly address: string | undefined;
  readonly #connection: Connection;
  #isClosed = false;

  constructor(
    readonly service: RunningService,
    readonly client: TransportClient,
    readonly forget: () => void,
  ) {
    this.auth = client.auth && toCaller(client.auth, 'connect(): auth');
    this.address = client.address;
    this.#connection = new Connection(service, anonymousPeer(NEWEST_WITH_HANDSHAKE));
    this.#connection.sessionId = crypto.randomUUID();
    if (!service.local) this.#connection.owner = ownerOf(this.auth, this.address, this.#connection.sessionId);
    this.#connection.push = (json) => this.#hasExpired || this.send(json);
  }

  get #hasExpired(): boolean {
    return (this.auth?.expiresAt ?? Number.POSITIVE_INFINITY) <= Date.now();
  }

  receive(given: string | Uint8Array | ArrayBuffer): void {
    if (this.#isClosed) return;
    const { limits, isClosing } = this.service;
    const text = isBytes(given) ? new TextDecoder().decode(given) : String(given);
    const message = byteLength(text) > limits.messageBytes ? tooLarge(limits.messageBytes) : parseLimited(text);
    const refusal = isClosing
      ? new ProtocolError(CODES.internal, 'This server is shutting down. Nothing was run.')
      : this.#hasExpired && invalidRequest('The token has expired. Connect again with a new one.');
    // Answers and cancellations always pass, since they end work.
    if (refusal && (Array.isArray(message) || classify(message) === 'request'))
      refuse(message, refusal, this.#connection, this);
    else dispatch(message, text, this.#connection, this);
  }

  request(): HttpRequest | undefined {
    return this.client.request;
  }

  send(json: string, expendable = false): void {
    if (this.#isClosed) return;
    // One client's broken socket must not end the process that serves the others.
    new Promise((resolve) => resolve(this.client.send(json, expendable))).catch((error: unknown) => {
      this.service.report('A message could not be sent, so its connection is closed', { error });
      this.close();
    });
  }

  reply(json?: string): void {
    if (json !== undefined) this.send(json);
  }

  close(): void {
    this.#isClosed = true;
    this.#connection.close();
    // Between its rounds, a call that asks has no request on the connection.
    this.service.waiting.abortAll(
      new DOMException('The client closed the connection.', 'AbortError'),
      this.#connection,
    );
    this.forget();
  }
}
