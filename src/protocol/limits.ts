import { MiB } from '../base/bytes.js';
import { DEPTH } from '../base/json.js';

/** The limits that a server can change, through `new McpServer({ limits })`. */
export interface Limits {
  /** The largest message that the server reads, in bytes. */
  messageBytes: number;
  /** The largest reply that it sends, in bytes. Official clients drop the connection past 10 MiB. */
  resultBytes: number;
  /** How long a question waits for its answer, in milliseconds. */
  questionMs: number;
  /** The memory that running calls may hold, in bytes, as estimated from their messages. Callers share it. */
  heldBytes: number;
  /** How long a 2025 client has to resume a stream, in milliseconds. After that, its call is cancelled. */
  resumeMs: number;
  /** How many handlers may wait for an answer at once. Callers share them. */
  waitingCalls: number;
  /** The size in bytes at which a wire log stops growing. */
  logBytes: number;
  /** How much the store holds, in bytes. Callers share it. */
  storeBytes: number;
}

export const DEFAULT_LIMITS = {
  messageBytes: 16 * MiB,
  resultBytes: 10 * MiB,
  questionMs: 10 * 60_000,
  heldBytes: 256 * MiB,
  resumeMs: 5 * 60_000,
  waitingCalls: 1000,
  logBytes: 1024 * MiB,
  storeBytes: 256 * MiB,
} as const;

/** The limits that are fixed. The table in docs/reference.md explains each. */
export const LIMITS = {
  depth: DEPTH,
  containers: 1_200_000,
  batch: 1000,
  uriLength: 16_384,
  subscriptions: 1000,
  subscriptionBytes: 64 * MiB,
  completions: 100,
  pageBytes: 4 * MiB,
  progressPerSecond: 100,
  questionAttempts: 5,
  backlogBytes: 16 * MiB,
  shutdownMs: 3000,
  cleanUpMs: 1000,
  closeMs: 3000,
  abandonMs: 5 * 60_000,
  streamAfterMs: 1000,
  keepAliveMs: 15_000,
  resumeBytes: 32 * MiB,
  resumeEvents: 1000,
  sessions: 10_000,
  stateBytes: MiB,
  updateAttempts: 100,
  tombstones: 10_000,
  tombstoneMs: 24 * 3600_000,
} as const;
