import type { Caller } from '../../auth/caller.js';
import type { Pieces } from '../../base/bytes.js';
import type { JsonObject } from '../../base/json.js';
import type { HttpRequest } from './context.js';

/** The way back to the sender of one message. A transport supplies it. */
export interface Channel {
  /** Whether messages can go ahead of the reply. */
  readonly streams: boolean;
  /** Who sent the message, where the transport has verified that. */
  readonly auth?: Caller;
  /** Where it came from, if over a network. */
  readonly address?: string;
  /** Gives `ctx.request`. */
  request?(): HttpRequest | undefined;
  /** Says that the error to come is for want of these scopes. */
  challenge?(scopes: readonly string[]): void;
  /** Says that the error to come is for sending too much, and when to try again. */
  throttle?(seconds: number): void;
  /** Sends a message ahead of the reply. One that is `expendable` may be dropped for a client that is not reading. */
  send(json: string, expendable?: boolean): void;
  /**
   * Ends the exchange, with `code` if the reply is an error. A notification or a cancelled request has no reply.
   * `pieces` is the same reply, for a transport that would otherwise have to encode it.
   */
  reply(json?: string, code?: number, pieces?: Pieces): void;
  /** Says that the reply will come later, and how to cancel the work. */
  wait?(cancel: () => void): void;
}

/** The questions of one round, by their keys. */
export type InputRequests = Record<string, { method: string; params: object }>;

/** An answer's value. Without one the question is put again, with `fault` for the user to read. */
export type Answer<T> = { value: T } | { fault?: string };

/** A question that a handler awaits. */
export interface Question<T = unknown> {
  readonly method: string;
  /** The name that the handler chose, if it did. */
  readonly key: string | undefined;
  params(fault: string | undefined): object;
  read(answer: JsonObject): Answer<T> | Promise<Answer<T>>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** Puts a call's questions in its own way, which only 2026-07-28 clients get. It may leave the handler waiting for good. */
export interface Asker {
  add(question: Question): void;
  once(key: string, work: () => unknown): Promise<unknown>;
}
