import { CODES, ProtocolError } from '../protocol/errors.js';

/** What outlives a request. Every value expires. A store that cannot be reached rejects at once. */
export interface Storage {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string, ttlMs: number): Promise<void>;
  /** Sets a key unless it is set, and tells whether it did. Of callers that race, one wins. */
  add(key: string, value: string, ttlMs: number): Promise<boolean>;
  delete(key: string): Promise<void>;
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
  open(server: string, instance: string, report: (message: string) => void): SharedStorage;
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
