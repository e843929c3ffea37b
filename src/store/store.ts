import { formatBytes } from '../base/bytes.js';
import { type Owner, overShare } from '../base/shares.js';
import { CODES, ProtocolError, ToolError } from '../protocol/errors.js';

/** One write. Every value expires. */
export interface Change {
  readonly key: string;
  /** `undefined` deletes. */
  readonly value: string | undefined;
  readonly ttlMs: number;
  /** Whose share of the store it takes from. */
  readonly owner?: Owner;
  /** If this field is there, the write is made only while the key holds that. With `undefined`, while it holds nothing. */
  readonly ifStill?: string | undefined;
}

/**
 * What outlives a request. Keys and values are any text, and a value is never empty. A store that cannot be reached
 * rejects soon with `storeDown()`, and one that is full with `storeFull()`.
 */
export interface Storage {
  get(key: string): Promise<string | undefined>;
  /** Makes a change in one step, and tells whether its condition held. Of callers that race, one wins. */
  write(change: Change): Promise<boolean>;
  close?(): unknown;
}

export type Message = { readonly type: string };

/** A storage that also carries messages between the instances of one server, so that any can serve any request. */
export interface SharedStorage extends Storage {
  /** Sets or removes one field of a record, without touching the others. The whole record then lasts `ttlMs`. */
  setField(key: string, field: string, value: string | undefined, ttlMs: number): Promise<void>;
  fields(key: string): Promise<Record<string, string>>;
  /** Sends to one instance, or to every other. It gives how many were listening. A message is delivered at most once. */
  send<M extends Message>(to: string | undefined, message: M): Promise<number>;
  /** Adds a listener. The storage itself tells of `down` when it loses its connection, and of `up` when that is back. */
  on<M extends Message>(type: M['type'], listener: (message: M, from: string) => void): void;
  /** When the connection was last made. Absent while there is none. */
  readonly upSince: number | undefined;
}

/** Whom a store is opened for. */
export interface Opening {
  /** The server's name. Servers of different names must not see each other's keys or messages. */
  readonly name: string;
  /** Names this instance among those that share the store. */
  readonly instance: string;
  /** `limits.storeBytes`. No one owner may take all of it. */
  readonly bytes: number;
  /** Tells the operator, on stderr. */
  report(message: string): void;
}

/** What the option `store` takes. It is opened once for each transport, and connects in the background. */
export interface Store {
  open(opening: Opening): Storage | SharedStorage;
}

export function isShared(storage: Storage): storage is SharedStorage {
  return 'send' in storage;
}

/** After an outage, other instances get this long to connect again before their silence means anything. */
export const SETTLING_MS = 3000;

export function hasSettled({ upSince }: SharedStorage): boolean {
  return upSince !== undefined && Date.now() - upSince > SETTLING_MS;
}

/** The instance that made an id with `Service.mintId`. A stream's name has a letter before it. */
export function instanceOf(id: unknown): string | undefined {
  return typeof id === 'string' ? /^[pg]?([\da-f]{12})_/.exec(id)?.[1] : undefined;
}

/** What a store rejects with while it cannot be reached. */
export function storeDown(): ProtocolError {
  return new ProtocolError(CODES.internal, "The server's shared store cannot be reached. Try again shortly.");
}

export function storeRoom(bytes: number): string {
  return `state and results (limits.storeBytes, ${formatBytes(bytes)})`;
}

/** What a write rejects with when there is no room for it. */
export function storeFull(refusal = overShare('state and results')): ToolError {
  return new ToolError(`${refusal} Nothing was saved. Try again when some have expired or been deleted.`);
}
