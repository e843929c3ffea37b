import type { Owner } from '../../base/shares.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import type { RequestId, Response } from '../../protocol/jsonrpc.js';
import { checkLogLevel, type LogLevel, type Peer } from '../../protocol/peer.js';
import type { Revision } from '../../protocol/revisions.js';
import { LIST_NAMES } from '../catalogue/changes.js';
import type { RunningService } from './service.js';
import { Subscription } from './subscription.js';

/** About what a subscription costs besides its URI. */
const SUBSCRIPTION_BYTES = 512;

interface Cancellable {
  cancel(why: string): void;
}

/**
 * What the server remembers of one client: a stdio pipe, a 2025 HTTP session, or one request that has neither.
 * Request ids mean something only here, so no client can cancel or answer for another.
 */
export class Connection {
  /** The revision that `initialize` settled on, if there was one. */
  handshakeRevision: Revision | undefined;
  logLevel: LogLevel | undefined;
  sessionId: string | undefined;
  /** Whose share a session's subscriptions take from. */
  owner: Owner;
  /** Tells other instances of a log level or a subscription. */
  share: ((setting: string, value: string | undefined) => Promise<void>) | undefined;
  /** Where notifications go that belong to no request. */
  push: ((json: string) => void) | undefined;
  #running: Map<RequestId, Cancellable[]> | undefined;
  #expected: Map<unknown, (response: Response) => void> | undefined;
  #subscription: Subscription | undefined;
  /** What its subscriptions are counted as. */
  #bytes = 0;

  constructor(
    readonly service: RunningService,
    /** Who is calling, unless a request says so itself. `initialize` replaces it. */
    public peer: Peer,
  ) {}

  get isBusy(): boolean {
    return Boolean(this.#running?.size);
  }

  /** Whether the client has asked for anything to be remembered. */
  get hasSettings(): boolean {
    return this.logLevel !== undefined || Boolean(this.#subscription?.hasResources);
  }

  get subscription(): Subscription {
    this.#subscription ??= new Subscription(this.service.core.catalogue.changes, (json) => this.push?.(json));
    return this.#subscription;
  }

  /** Sets `level`, or with `uri:<URI>` starts or ends a subscription. */
  applySetting(setting: string, value: string | undefined): void {
    if (setting === 'level') {
      this.logLevel = checkLogLevel(value);
      return;
    }
    const bytes = SUBSCRIPTION_BYTES + 4 * setting.length;
    if (value === undefined) {
      if (this.subscription.removeResource(setting.slice('uri:'.length))) this.#count(-bytes);
      return;
    }
    const refusal = this.service.subscriptions.refusal(this.owner, bytes);
    if (refusal) throw new ProtocolError(CODES.internal, `${refusal} End some that you no longer need.`);
    if (this.subscription.addResource(value)) this.#count(bytes);
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    this.service.subscriptions.add(this.owner, bytes);
  }

  shakeHands(peer: Peer): void {
    this.peer = peer;
    this.handshakeRevision = peer.revision;
    if (this.push) this.followLists();
  }

  /** A client with a handshake hears of every list's changes without asking. */
  followLists(): void {
    for (const list of LIST_NAMES) this.subscription.addList(list);
  }

  track(id: RequestId, call: Cancellable): void {
    this.#running ??= new Map();
    const twins = this.#running.get(id);
    if (twins) twins.push(call);
    else this.#running.set(id, [call]);
  }

  untrack(id: RequestId, call: Cancellable): void {
    const twins = this.#running?.get(id);
    // Emptied in any case, for the reason given at `Handlers`.
    if (twins?.at(-1) === call) twins.pop();
    else if (twins?.includes(call)) twins.splice(twins.indexOf(call), 1);
    if (twins?.length === 0) this.#running?.delete(id);
  }

  cancel(id: unknown, why: string): void {
    for (const call of [...(this.#running?.get(id as RequestId) ?? [])]) call.cancel(why);
  }

  /** Reserves an id for a request to the client. It is random, so a late answer never fits a later question. */
  expect(onResponse: (response: Response) => void): { id: string; forget(): void } {
    const id = this.service.mintId();
    this.#expected ??= new Map();
    this.#expected.set(id, onResponse);
    return { id, forget: () => this.#expected?.delete(id) };
  }

  settle(response: Response): void {
    const onResponse = this.#expected?.get(response.id);
    this.#expected?.delete(response.id);
    onResponse?.(response);
  }

  close(): void {
    this.#subscription?.end();
    this.#count(-this.#bytes);
    for (const id of [...(this.#running?.keys() ?? [])]) this.cancel(id, 'The client closed the connection.');
  }
}
