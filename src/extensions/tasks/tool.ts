import { pause } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { checkCount, checkOptions } from '../../base/options.js';
import { ProtocolError, ToolError } from '../../protocol/errors.js';
import type { Entry, ToolEntry } from '../../server/catalogue/entries.js';
import { relayQuestion } from '../../server/context/asking.js';
import { type ToolResult, toToolResult } from '../../server/results/tool-results.js';
import type { Call } from '../../server/runtime/call.js';
import { demandTasks, hasEnded, hasTasks, TASKS_EXTENSION, type Task } from './extension.js';

export interface TaskOptions {
  /** Refuses hosts without the Tasks extension, which otherwise get a handle and a tool to wait with. */
  required?: boolean;
  /** With `'manual'`, the call is an ordinary one until `await ctx.startTask()`, so it can ask first. */
  start?: 'manual';
  /** How long it may run, and then how long its result is kept. Default: an hour. */
  ttlMs?: number;
}

const POLL_MS = 200;

const WAIT_INPUT = {
  type: 'object',
  properties: {
    taskId: { type: 'string' },
    cancel: { type: 'boolean', description: 'Stops the task, and does not wait.' },
  },
  required: ['taskId'],
};

const lacksTasks = (call: Call): boolean => !hasTasks(call);

export function checkTaskOptions(task: true | TaskOptions, where: string): TaskOptions {
  if (task === true) return {};
  checkOptions(task, ['required', 'start', 'ttlMs'], `${where}: task`);
  checkCount(task.ttlMs, `${where}: task.ttlMs`);
  if (task.start !== undefined && task.start !== 'manual')
    throw new TypeError(`${where}: task.start is 'manual', or left out.`);
  return task;
}

/** The entries for a tool with `task`: itself, and the tool by which other hosts wait for it. */
export function expandTask(
  tool: ToolEntry,
  { required, ttlMs = 3600_000 }: TaskOptions,
  define: (name: string, options: object) => ToolEntry,
): [ToolEntry, ...Entry[]] {
  const waiter = `${tool.key}_result`;
  const starting: ToolEntry = {
    ...tool,
    extensions: [TASKS_EXTENSION],
    // A handle would not match it, and clients refuse a result that does not. The result is still checked here.
    listing: required ? tool.listing : { ...tool.listing, outputSchema: undefined },
    run(input, call, observe) {
      if (required) demandTasks(call);
      let started: Promise<void> | undefined;
      const { tasks } = call.connection.service;
      const start = (answerOf: (task: Task) => object): Promise<void> => tasks.start(call, tool, ttlMs, answerOf);
      const begin = async (): Promise<void> => {
        if (call.aborted) throw call.signal.reason;
        if (!call.round) throw new TypeError('A call cannot become a task after it has ended, or while it is asking.');
        tasks.reserve(call);
        const stop = hasTasks(call) ? undefined : handOver(call, () => start((task) => handle(task, waiter)));
        call.onEnd = () => {
          stop?.();
          tasks.release(call);
        };
        if (!stop) await start((task) => ({ resultType: 'task', ...task }));
      };
      call.startTask = () => {
        started ??= begin();
        return started;
      };
      return tool.run(input, call, observe);
    },
  };
  if (required) return [starting];
  const description = `Waits for the result of ${tool.key}, when that has answered with a taskId.`;
  const entry = define(waiter, {
    description,
    input: WAIT_INPUT,
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true },
  });
  const waiting: ToolEntry = {
    ...entry,
    scopes: tool.scopes,
    layers: tool.layers,
    companionOf: tool.key,
    shownTo: lacksTasks,
    follows: true,
    run: (input, call) => waitFor(input as { taskId: string }, tool.key, waiter, call),
  };
  return [starting, waiting];
}

/** Makes a task of a call that is still running when its host is about to give up. It gives what calls that off. */
function handOver(call: Call, start: () => Promise<void>): () => void {
  let isOver = false;
  let timer = setTimeout(attempt, call.core.limits.taskWaitMs);
  function again(): void {
    if (!isOver) timer = setTimeout(attempt, 5 * POLL_MS);
  }
  function attempt(): void {
    if (call.aborted) return;
    // While it asks, or the store is down, it goes on as an ordinary call.
    if (call.questions?.isWaiting || !call.round) again();
    else start().catch(again);
  }
  return () => {
    isOver = true;
    clearTimeout(timer);
  };
}

function handle({ taskId, statusMessage }: Task, waiter: string): ToolResult {
  const next = `The work goes on. Do not start it again: call ${waiter} with this taskId.`;
  return toToolResult({ status: 'working', taskId, progress: statusMessage, next });
}

async function waitFor(
  { taskId, cancel }: { taskId: string; cancel?: boolean },
  tool: string,
  waiter: string,
  call: Call,
): Promise<object> {
  const { tasks } = call.connection.service;
  const answered = new Set<string>();
  for (let until = Date.now() + call.core.limits.taskWaitMs; ; await pause(POLL_MS)) {
    call.signal.throwIfAborted();
    const record = await tasks.find(call, taskId).catch((error: unknown) => {
      throw error instanceof ProtocolError && !isObject(error.data) ? new ToolError(error.message) : error;
    });
    const { task } = record;
    if (record.tool !== tool) throw new ToolError(`That is not a task of ${tool}.`);
    if (task.result) return toToolResult(task.result, undefined, true);
    if (hasEnded(task)) throw new ToolError(task.error?.message ?? 'The task was cancelled.');
    if (cancel) {
      await tasks.cancel(record);
      return toToolResult('The task was cancelled.');
    }
    const questions = Object.entries(task.inputRequests ?? {}).filter(([key]) => !answered.has(key));
    if (questions.length > 0) {
      const answers = questions.map(async ([key, { method, params }]) => [
        key,
        await relayQuestion(call, method, params),
      ]);
      await tasks.answer(record, Object.fromEntries(await Promise.all(answers)));
      for (const [key] of questions) answered.add(key);
      // A retry is a new request, with all of its host's patience.
      if (call.asksInRounds) until = Date.now() + call.core.limits.taskWaitMs;
    } else if (Date.now() + POLL_MS > until) return handle(task, waiter);
  }
}
