import type { Progress } from '@modelcontextprotocol/client';
import { signal } from '@preact/signals';
import type { JsonObject } from '../../../base/json.js';
import type { Failure, Method, Question, Status, ToHost, ToPage } from '../wire.js';
import { addLines, clearLog } from './entries.js';

export const status = signal<Status>({ state: 'starting', target: '', generation: 0 });
export const questions = signal<Question[]>([]);

interface Pending {
  resolve(result: never): void;
  reject(error: Failure): void;
  onProgress?(progress: Progress): void;
}

const RETRY_MS = 1000;
const GONE = 'The development host has stopped. Start it again, and this page will go on.';

const pending = new Map<number, Pending>();
let socket: WebSocket;
let lastId = 0;

export function connect(): void {
  socket = new WebSocket(`ws://${location.host}/`);
  // The host sends the log again from its start.
  socket.onopen = clearLog;
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    for (const id of pending.keys()) receive({ type: 'reply', id, error: { message: GONE } });
    status.value = { ...status.value, state: 'failed', problem: GONE };
    questions.value = [];
    setTimeout(connect, RETRY_MS);
  };
}

function receive(message: ToPage): void {
  if (message.type === 'status') status.value = message.status;
  else if (message.type === 'log') addLines(message.lines);
  else if (message.type === 'questions') questions.value = message.questions;
  else if (message.type === 'progress') pending.get(message.id)?.onProgress?.(message.progress);
  else {
    if (message.error) pending.get(message.id)?.reject(Object.assign(new Error(), message.error));
    else pending.get(message.id)?.resolve(message.result as never);
    pending.delete(message.id);
  }
}

export function send(message: ToHost): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

export function request<Result>(
  method: Method,
  params: JsonObject,
  { signal: cancelled, onProgress }: { signal?: AbortSignal; onProgress?: Pending['onProgress'] } = {},
): Promise<Result> {
  if (socket.readyState !== WebSocket.OPEN) return Promise.reject(new Error(GONE));
  const id = ++lastId;
  cancelled?.addEventListener('abort', () => send({ type: 'cancel', id }));
  send({ type: 'request', id, method, params });
  return new Promise((resolve, reject) => pending.set(id, { resolve, reject, onProgress }));
}
