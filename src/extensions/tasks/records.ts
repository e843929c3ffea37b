import type { JsonObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { findRevision } from '../../protocol/revisions.js';
import type { Call } from '../../server/contract/call.js';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

/** A task as `tasks/get` gives it. */
export interface Task {
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'cancelled' | 'failed';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttlMs: number;
  pollIntervalMs: number;
  inputRequests?: Record<string, { method: string; params: JsonObject }>;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

/** A task as it is stored. */
export interface TaskRecord {
  readonly subject: string | undefined;
  readonly scopes: readonly string[] | undefined;
  readonly tool: string;
  /** How long it may run, and how long its outcome is then kept. */
  readonly keepMs: number;
  readonly task: Task;
}

export function hasEnded({ status }: Task): boolean {
  return status !== 'working' && status !== 'input_required';
}

export function hasTasks({ context: { client } }: Call): boolean {
  return findRevision(client.protocol).stateless && client.capabilities.extensions?.[TASKS_EXTENSION] !== undefined;
}

export function demandTasks(call: Call): void {
  if (hasTasks(call)) return;
  const requiredCapabilities = { extensions: { [TASKS_EXTENSION]: {} } };
  throw new ProtocolError(CODES.missingCapability, 'This needs a host that has the Tasks extension.', {
    requiredCapabilities,
  });
}

/** The record of a task that has just ended. */
export function ended(record: TaskRecord, outcome: Pick<Task, 'status' | 'result' | 'error'>): TaskRecord {
  const { inputRequests: _, ...task } = record.task;
  const now = new Date();
  const ttlMs = Math.max(0, now.getTime() - Date.parse(task.createdAt)) + record.keepMs;
  return {
    ...record,
    task: { ...task, statusMessage: outcome.error?.message, lastUpdatedAt: now.toISOString(), ttlMs, ...outcome },
  };
}
