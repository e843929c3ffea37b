import { formatBytes } from '../base/bytes.js';
import type { Owner } from '../base/shares.js';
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

/** What outlives a request. A store that cannot be reached rejects at once, and one that is full with a `ToolError`. */
export interface Storage {
  get(key: string): Promise<string | undefined>;
  /** Makes a change in one step, and tells whether its condition held. Of callers that race, one wins. */
  write(change: Change): Promise<boolean>;
}

export type Message = { readonly type: string };

/** What instances of one server have in common. */
export interface SharedStorage extends Storage {
  /** Sets or removes one field of a record, without touching the others. */
  setField(key: string, field: string, value: string | undefined, ttlMs: number): Promise<void>;
  fields(key: string): Promise<Record<string, string>>;
  /** Sends to one instance, or to every other. It gives how many were listening. A message is delivered at most once. */
  send<M extends Message>(to: string | undefined, message: M): Promise<number>;
  /** There are also the local messages `up` and `down`. */
  on<M extends Message>(type: M['type'], listener: (message: M, from: string) => void): void;
  /** When the connection was last made. Absent while there is none. */
  readonly upSince: number | undefined;
  close(): Promise<void>;
}

/** Lets several instances serve as one. `redisStore()` makes one. */
export interface Store {
  /** No caller may hold more than half of `storeBytes`. */
  open(server: string, instance: string, report: (message: string) => void, storeBytes: number): SharedStorage;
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

export function storeDown(): ProtocolError {
  return new ProtocolError(CODES.internal, "The server's shared store cannot be reached. Try again shortly.");
}

export function storeRoom(bytes: number): string {
  return `state and results (limits.storeBytes, ${formatBytes(bytes)})`;
}

export function storeFull(refusal: string): ToolError {
  return new ToolError(`${refusal} Nothing was saved. Try again when some have expired or been deleted.`);
}
