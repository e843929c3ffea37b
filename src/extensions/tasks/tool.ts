import { pause } from '../../base/eventually.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { checkCount, checkOptions } from '../../base/options.js';
import { ProtocolError, ToolError } from '../../protocol/errors.js';
import { findRevision } from '../../protocol/revisions.js';
import type { Call } from '../../server/contract/call.js';
import type { ToolResult } from '../../server/contract/content.js';
import type { Tool, ToolChanges } from '../../server/contract/items.js';
import type { Companions } from '../../server/extension.js';
import { toToolResult } from '../../server/results/tool-results.js';
import { demandTasks, hasEnded, hasTasks, type Task } from './records.js';
import { tasksOf } from './tasks.js';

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

/** For each call of a tool with `task`, what makes it one. */
const starters = new WeakMap<Call, () => Promise<void>>();

export function startTask(call: Call): Promise<void> {
  return (
    starters.get(call)?.() ??
    Promise.reject(new TypeError("ctx.startTask() needs a tool with task: { start: 'manual' }."))
  );
}

function checkTaskOptions(task: true | TaskOptions, where: string): TaskOptions {
  if (task === true) return {};
  checkOptions(task, ['required', 'start', 'ttlMs'], `${where}: task`);
  checkCount(task.ttlMs, `${where}: task.ttlMs`);
  if (task.start !== undefined && task.start !== 'manual')
    throw new TypeError(`${where}: task.start is 'manual', or left out.`);
  return task;
}

/** Lets a tool with `task` become one, and adds the tool by which other hosts wait for it. */
export function wrapTask(tool: Tool, companions: Companions): ToolChanges | undefined {
  if (!tool.options.task) return undefined;
  const given = checkTaskOptions(tool.options.task as TaskOptions, `The tool "${tool.name}"`);
  const { required, start, ttlMs = 3600_000 } = given;
  const waiter = `${tool.name}_result`;
  if (!required) {
    const description = `Waits for the result of ${tool.name}, when that has answered with a taskId.`;
    const annotations = { readOnlyHint: false, destructiveHint: false, idempotentHint: true };
    companions.tool(
      waiter,
      { description, input: WAIT_INPUT, annotations },
      {
        listed: lacksTasks,
        follows: true,
        run: (input, call) => waitFor(input as { taskId: string }, tool.name, waiter, call),
      },
    );
  }

  async function begin(call: Call): Promise<void> {
    call.context.signal.throwIfAborted();
    const tasks = tasksOf(call.service);
    tasks.reserve(call);
    let isOver = false;
    call.onEnd(() => {
      isOver = true;
      tasks.release(call);
    });
    if (isOver) throw new TypeError('A call cannot become a task after it has ended.');
    if (hasTasks(call)) await tasks.start(call, tool, ttlMs, (task) => ({ resultType: 'task', ...task }));
    else call.onEnd(handOver(call, () => tasks.start(call, tool, ttlMs, (task) => handle(task, waiter))));
  }

  return {
    // A handle would not match it, and clients refuse a result that does not. The result is still checked here.
    listing: required ? tool.listing : { ...tool.listing, outputSchema: undefined },
    run(input, call) {
      if (required) demandTasks(call);
      let started: Promise<void> | undefined;
      // A wrapper or middleware may try again, within the same task.
      if (!starters.has(call))
        starters.set(call, () => {
          started ??= begin(call);
          return started;
        });
      return start === 'manual' ? tool.run(input, call) : startTask(call).then(() => tool.run(input, call));
    },
  };
}

/** Makes a task of a call that is still running when its host is about to give up. It gives what calls that off. */
function handOver(call: Call, start: () => Promise<void>): () => void {
  let isOver = false;
  let timer = setTimeout(attempt, call.service.limits.taskWaitMs);
  function again(): void {
    if (!isOver) timer = setTimeout(attempt, 5 * POLL_MS);
  }
  function attempt(): void {
    if (call.context.signal.aborted) return;
    // While it asks, or the store is down, it goes on as an ordinary call.
    if (call.isAwaited) start().catch(again);
    else again();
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
): Promise<JsonObject | string> {
  const tasks = tasksOf(call.service);
  const answered = new Set<string>();
  for (let until = Date.now() + call.service.limits.taskWaitMs; ; await pause(POLL_MS)) {
    call.context.signal.throwIfAborted();
    const record = await tasks.find(call, taskId).catch((error: unknown) => {
      throw error instanceof ProtocolError && !isObject(error.data) ? new ToolError(error.message) : error;
    });
    const { task } = record;
    if (record.tool !== tool) throw new ToolError(`That is not a task of ${tool}.`);
    if (task.result) return task.result;
    if (hasEnded(task)) throw new ToolError(task.error?.message ?? 'The task was cancelled.');
    if (cancel) {
      await tasks.cancel(record);
      return 'The task was cancelled.';
    }
    const questions = Object.entries(task.inputRequests ?? {}).filter(([key]) => !answered.has(key));
    if (questions.length > 0) {
      const answers = questions.map(async ([key, { method, params }]) => [key, await call.ask(method, params)]);
      await tasks.answer(record, Object.fromEntries(await Promise.all(answers)));
      for (const [key] of questions) answered.add(key);
      // A retry is a new request, with all of its host's patience.
      if (findRevision(call.context.client.protocol).stateless) until = Date.now() + call.service.limits.taskWaitMs;
    } else if (Date.now() + POLL_MS > until) return handle(task, waiter);
  }
}
