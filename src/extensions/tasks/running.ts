import { quietTimer } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { encodeResult } from '../../protocol/jsonrpc.js';
import type { Call, Channel } from '../../server/runtime/call.js';
import { Connection } from '../../server/runtime/connection.js';
import { encodeOutcome } from '../../server/runtime/replies.js';
import { ended, hasEnded, type Task, type TaskRecord } from './extension.js';

/** A call that has become a task. It is that call's channel: what the handler sends changes the task's record. */
export class RunningTask implements Channel {
  readonly streams = true;
  #expiry: ReturnType<typeof setTimeout> | undefined;

  /** `changed` is not told of progress, which can wait for the next save. */
  constructor(
    readonly call: Call,
    public record: TaskRecord,
    readonly changed: () => void,
  ) {}

  /** Answers the call's request, and takes its place. From now on, only the task's own methods reach the call. */
  takeOver(answer: object): void {
    const { call } = this;
    call.answer('task', encodeResult(call.round?.id ?? 0, encodeOutcome(answer, call, 'resultType' in answer)));
    call.connection = Object.assign(new Connection(call.connection.service, call.peer), {
      sessionId: call.connection.sessionId,
    });
    call.isTask = true;
    call.round = {
      id: 0,
      connection: call.connection,
      channel: this,
      meta: { ...call.context.meta, progressToken: 0 },
      startedAt: performance.now(),
    };
    call.wait();
    const { keepMs } = this.record;
    this.#expiry = quietTimer(() => {
      const reason = new ProtocolError(CODES.internal, `The task was stopped after ${keepMs / 1000} s (task.ttlMs).`);
      call.fail(reason);
      call.abort(reason);
    }, keepMs);
  }

  answer(answers: JsonObject): void {
    for (const [id, result] of Object.entries(answers)) {
      if (this.#withdraw(id)) this.call.connection.settle({ id, result });
    }
  }

  send(json: string): void {
    const { id, method, params } = JSON.parse(json);
    if (id !== undefined) this.#ask({ ...this.record.task.inputRequests, [id]: { method, params } });
    else if (method === 'notifications/cancelled') this.#withdraw(params.requestId);
    else if (method === 'notifications/progress') {
      const { progress, total, message } = params;
      this.#update({
        statusMessage: [total === undefined ? progress : `${progress}/${total}`, message].join(' ').trim(),
      });
    }
  }

  reply(json?: string): void {
    clearTimeout(this.#expiry);
    const { result, error } = JSON.parse(json ?? '{}');
    this.record = ended(this.record, { status: result ? 'completed' : error ? 'failed' : 'cancelled', result, error });
    this.changed();
  }

  wait(): void {}

  #withdraw(id: string): boolean {
    const open = Object.entries(this.record.task.inputRequests ?? {});
    const rest = open.filter(([key]) => key !== id);
    if (rest.length < open.length) this.#ask(rest.length > 0 ? Object.fromEntries(rest) : undefined);
    return rest.length < open.length;
  }

  #ask(inputRequests: Task['inputRequests']): void {
    this.#update({ status: inputRequests ? 'input_required' : 'working', inputRequests });
    this.changed();
  }

  #update(changes: Partial<Task>): void {
    const { task } = this.record;
    if (!hasEnded(task))
      this.record = { ...this.record, task: { ...task, ...changes, lastUpdatedAt: new Date().toISOString() } };
  }
}
