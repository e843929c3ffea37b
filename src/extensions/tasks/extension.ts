import { isObject, type JsonObject } from '../../base/json.js';
import { invalidParams } from '../../protocol/errors.js';
import type { Extension, Method } from '../../server/extension.js';
import { demandTasks, TASKS_EXTENSION, type TaskRecord } from './records.js';
import { type Tasks, tasksOf } from './tasks.js';
import { startTask, type TaskOptions, wrapTask } from './tool.js';

declare module '../../server/contract/options.js' {
  interface ToolOptions {
    /** Lets it take longer than hosts wait, as a task. */
    task?: boolean | TaskOptions;
  }
}

declare module '../../server/contract/context.js' {
  interface Context {
    /** In a tool with `task: { start: 'manual' }`: lets the rest of the call run as a task. */
    startTask(): Promise<void>;
  }
}

declare module '../../server/contract/methods.js' {
  interface Methods {
    'tasks/get': { params: { taskId: string }; result: JsonObject };
    'tasks/cancel': { params: { taskId: string }; result: JsonObject };
    'tasks/update': { params: { taskId: string; inputResponses: JsonObject }; result: JsonObject };
  }
}

declare module '../../protocol/limits.js' {
  interface Limits {
    /** How many tasks may run at once. Callers share them. */
    runningTasks: number;
    /** How long a `task` tool keeps a host without the extension waiting, in milliseconds. */
    taskWaitMs: number;
  }
}

export const TASK_LIMITS = { runningTasks: 1000, taskWaitMs: 45_000 };

function onTask(act: (record: TaskRecord, tasks: Tasks, params: JsonObject) => unknown): Method {
  return {
    nameHeader: 'taskId',
    follows: true,
    async run(params, _, call) {
      demandTasks(call);
      const tasks = tasksOf(call.service);
      return act(await tasks.find(call, params.taskId), tasks, params);
    },
  };
}

/** `task: true` on a tool, and the Tasks extension of the protocol. */
export const TASKS: Extension = {
  id: TASKS_EXTENSION,
  shared: true,
  since: '2026-07-28',
  methods: {
    'tasks/get': onTask(({ task }) => task),
    'tasks/cancel': onTask((record, tasks) => tasks.cancel(record)),
    'tasks/update': onTask((record, tasks, { inputResponses }) => {
      if (!isObject(inputResponses)) throw invalidParams('tasks/update needs params.inputResponses, an object.');
      return tasks.answer(record, inputResponses);
    }),
  },
  subscriptions: { taskIds: (_, call) => demandTasks(call) },
  options: ['task'],
  context: { startTask: (call) => () => startTask(call) },
  wrap: wrapTask,
  start: tasksOf,
  close: (service) => tasksOf(service).close(),
};
