import { quietTimer } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import type { Call } from '../../server/contract/call.js';
import type { Channel } from '../../server/contract/channel.js';
import { ended, hasEnded, type Task, type TaskRecord } from './records.js';

/** A call that has become a task. It is that call's channel: what the handler sends changes the task's record. */
export class RunningTask implements Channel {
  readonly streams = true;
  #expiry: ReturnType<typeof setTimeout> | undefined;
  #settle: ReturnType<Call['detach']> | undefined;

  /** `changed` is not told of progress, which can wait for the next save. */
  constructor(
    readonly call: Call,
    public record: TaskRecord,
    readonly changed: () => void,
  ) {}

  get hasBegun(): boolean {
    return this.#settle !== undefined;
  }

  /** Answers the call's request, and takes its place. From now on, only the task's own methods reach the call. */
  takeOver(answer: object): void {
    const { call } = this;
    this.#settle = call.detach(answer, 'task', this);
    const { keepMs } = this.record;
    const reason = `The task was stopped after ${keepMs / 1000} s (task.ttlMs).`;
    this.#expiry = quietTimer(() => call.stop(new ProtocolError(CODES.internal, reason)), keepMs);
  }

  answer(answers: JsonObject): void {
    for (const [id, result] of Object.entries(answers)) if (this.#withdraw(id)) this.#settle?.(id, result);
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
