// What the development host and its page say to each other over their WebSocket.
import type { Implementation, Progress } from '@modelcontextprotocol/client';
import type { JsonObject } from '../../base/json.js';
import type { Lists } from '../../transport/client/lists.js';

/** How many lines of the log a page gets and keeps. */
export const MOST_LOG_LINES = 100_000;

export interface Status {
  state: 'starting' | 'ready' | 'failed' | 'saved';
  target: string;
  /** Counts the connections that were made, so that the page notices a restart. */
  generation: number;
  /** Why it failed. */
  problem?: string;
  server?: Implementation;
  instructions?: string;
  protocol?: string;
  /** The revision that was asked for, if any. */
  pinned?: string;
  /** Where a real host can connect. */
  endpoint?: string;
  lists?: Lists;
}

export type Method = 'tools/call' | 'resources/read' | 'prompts/get' | 'completion/complete' | 'app/open';

export interface Question {
  id: string;
  method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
  params: JsonObject;
}

export interface Failure {
  message: string;
  code?: number;
  data?: unknown;
}

export type ToHost =
  | { type: 'request'; id: number; method: Method; params: JsonObject }
  | { type: 'cancel'; id: number }
  | { type: 'answer'; id: string; result?: JsonObject }
  | { type: 'restart'; protocol?: string };

export type ToPage =
  | { type: 'status'; status: Status }
  | { type: 'log'; lines: string[] }
  | { type: 'questions'; questions: Question[] }
  | { type: 'progress'; id: number; progress: Progress }
  | { type: 'reply'; id: number; result?: unknown; error?: Failure };
