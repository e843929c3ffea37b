import { isObject } from '../../base/json.js';
import { invalidParams } from '../../protocol/errors.js';
import type { Route } from '../../server/methods/methods.js';
import type { Call } from '../../server/runtime/call.js';
import { demandTasks, type TaskRecord } from './extension.js';
import type { Tasks } from './tasks.js';

function onTask(act: (record: TaskRecord, tasks: Tasks, call: Call) => Promise<unknown> | object): Route {
  return {
    stateless: true,
    follows: () => true,
    async run(call) {
      demandTasks(call);
      const { tasks } = call.connection.service;
      return (await act(await tasks.find(call, call.params.taskId), tasks, call)) ?? {};
    },
  };
}

export const TASK_ROUTES: Record<string, Route> = {
  'tasks/get': onTask(({ task }) => task),
  'tasks/cancel': onTask((record, tasks) => tasks.cancel(record)),
  'tasks/update': onTask((record, tasks, { params: { inputResponses } }) => {
    if (!isObject(inputResponses)) throw invalidParams('tasks/update needs params.inputResponses, an object.');
    return tasks.answer(record, inputResponses);
  }),
};
