import { pause } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { type Owner, Shares } from '../../base/shares.js';
import { CODES, invalidParams, ToolError } from '../../protocol/errors.js';
import type { Call, Service } from '../../server/contract/call.js';
import type { Tool } from '../../server/contract/items.js';
import { hasSettled, instanceOf, SETTLING_MS, storeDown } from '../../store/store.js';
import { ended, hasEnded, type Task, type TaskRecord } from './records.js';
import { RunningTask } from './running.js';

const BEAT_MS = 1000;
/** How long an instance that is still connected may be silent. A handler may be keeping its event loop busy. */
const LEASE_MS = 60_000;
/** The characters of an outcome that may wait in memory for room in the store. */
const MOST_UNSTORED = 32_768;
const GONE = {
  code: CODES.internal,
  message: 'The server that ran this task has stopped. Its work may be partly done, and was not repeated.',
};

/** With no answers, it only asks the owner to look at the store. */
type Nudge = { type: 'task'; id: string; answers?: JsonObject };

const ALL = new WeakMap<Service, Tasks>();

export function tasksOf(service: Service): Tasks {
  if (!ALL.has(service)) ALL.set(service, new Tasks(service));
  return ALL.get(service) as Tasks;
}

/**
 * One instance's tasks, and its view of the others'. A task's progress is kept under `task:<id>`. Its outcome
 * is written once, under `task:<id>:end`, so of finishing, cancelling and being found dead, only one counts.
 */
export class Tasks {
  readonly #running = new Map<string, RunningTask>();
  readonly #shares: Shares;
  /** The calls that have a place among the running tasks, and have not become one yet. */
  readonly #reserved = new Set<Call>();
  #beat: ReturnType<typeof setInterval> | undefined;

  constructor(readonly service: Service) {
    const most = service.limits.runningTasks;
    this.#shares = new Shares(most, `running tasks (limits.runningTasks, ${most})`);
    service.shared?.on<Nudge>('task', ({ id, answers }) => {
      if (answers) this.#running.get(id)?.answer(answers);
      else void this.#save(id);
    });
  }

  /** Keeps a place for a call that may become a task, or throws. Without one it could do all its work and get no handle. */
  reserve(call: Call): void {
    if (this.#reserved.has(call)) return;
    const refusal = this.#shares.refusal(call.owner, 1);
    if (refusal) throw new ToolError(`${refusal} Try again when some have ended.`);
    this.#shares.add(call.owner, 1);
    this.#reserved.add(call);
  }

  /** Gives back the place of a call that has ended without becoming a task. */
  release(call: Call): void {
    if (this.#reserved.delete(call)) this.#shares.add(call.owner, -1);
  }

  /** Makes a call that has a place a task, once that is stored. `answerOf` gives the reply to its request. */
  async start(call: Call, tool: Tool, keepMs: number, answerOf: (task: Task) => object): Promise<void> {
    const [taskId, now] = [this.service.mintId(), new Date().toISOString()];
    const task: Task = {
      taskId,
      status: 'working',
      createdAt: now,
      lastUpdatedAt: now,
      ttlMs: keepMs,
      pollIntervalMs: BEAT_MS,
    };
    // As the tool is served, since a later wrapper may have added to them.
    const { scopes } = this.service.items('tool').find(({ name }) => name === tool.name) ?? tool;
    const record = { subject: call.context.auth?.subject, scopes, tool: tool.name, keepMs, task };
    const running = new RunningTask(call, record, () => void this.#save(taskId));
    this.#running.set(taskId, running);
    try {
      // Without a shared store, a running task is read from the map.
      await Promise.all([this.#renewLease(), this.service.shared && this.#write(record)]);
      call.context.signal.throwIfAborted();
      if (!call.isAwaited)
        throw new TypeError('A call cannot become a task after it has ended, or while it is asking.');
      running.takeOver(answerOf(task));
    } catch (error) {
      this.#running.delete(taskId);
      throw error;
    }
    this.#reserved.delete(call);
    this.#beat ??= setInterval(() => this.#onBeat(), BEAT_MS);
    this.#beat.unref?.();
  }

  /** The task, if it is this caller's. */
  async find(call: Call, id: unknown): Promise<TaskRecord> {
    const record = typeof id === 'string' && id.length < 64 && instanceOf(id) ? await this.#read(id) : undefined;
    if (!record || record.subject !== call.context.auth?.subject)
      throw invalidParams('There is no such task. It may have expired.');
    call.demandScopes(record.scopes);
    if (hasEnded(record.task) || this.#running.has(record.task.taskId) || !(await this.#isOrphan(record.task)))
      return record;
    return this.#end(ended(record, { status: 'failed', error: GONE }));
  }

  async answer({ task }: TaskRecord, answers: JsonObject): Promise<void> {
    const running = this.#running.get(task.taskId);
    if (running) running.answer(answers);
    else if (
      !hasEnded(task) &&
      !(await this.service.shared?.send<Nudge>(instanceOf(task.taskId), { type: 'task', id: task.taskId, answers }))
    )
      throw storeDown();
  }

  async cancel(record: TaskRecord): Promise<void> {
    const id = record.task.taskId;
    if (hasEnded(record.task)) return;
    await this.#end(ended(record, { status: 'cancelled' }));
    if (this.#running.has(id)) await this.#save(id);
    else await this.service.shared?.send<Nudge>(instanceOf(id), { type: 'task', id });
  }

  async close(): Promise<void> {
    clearInterval(this.#beat);
    this.#beat = undefined;
    await Promise.all([...this.#running.keys()].map((id) => this.#save(id)));
  }

  async #read(id: string): Promise<TaskRecord | undefined> {
    const { storage } = this.service;
    const here = this.#running.get(id);
    // An outcome is told only once it is stored, so that it never changes.
    if (here) return hasEnded(here.record.task) ? ((await this.#store(here)) ?? here.record) : here.record;
    const [end, progress] = await Promise.all([storage.get(`task:${id}:end`), storage.get(`task:${id}`)]);
    return JSON.parse(end ?? progress ?? 'null') ?? undefined;
  }

  async #isOrphan({ taskId: id }: Task): Promise<boolean> {
    const { shared } = this.service;
    if (!shared || !hasSettled(shared)) return false;
    const owner = instanceOf(id);
    if ((await shared.get(`alive:${owner}`)) === undefined) return true;
    const isListening = async (): Promise<boolean> => (await shared.send(owner, { type: 'probe' })) > 0;
    if (await isListening()) return false;
    // It may only be connecting again.
    await pause(SETTLING_MS / 2);
    return !(await isListening()) && hasSettled(shared);
  }

  /** Gives the outcome that counts: this one, or one that came first. */
  async #end(record: TaskRecord, owner?: Owner): Promise<TaskRecord> {
    const { storage } = this.service;
    const [key, ttlMs] = [`task:${record.task.taskId}`, record.keepMs];
    if (await storage.write({ key: `${key}:end`, value: JSON.stringify(record), ttlMs, owner, ifStill: undefined })) {
      await storage.write({ key, value: undefined, ttlMs });
      return record;
    }
    return JSON.parse((await storage.get(`${key}:end`)) ?? JSON.stringify(record));
  }

  /** Stores the outcome of a task that ran here. One that the store has no room for stays here, in its caller's share of tasks. */
  async #store(running: RunningTask): Promise<TaskRecord | undefined> {
    try {
      return await this.#end(running.record, running.call.owner);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      if (JSON.stringify(running.record).length > MOST_UNSTORED) {
        const message = `The task has done its work, but its result is lost. ${error.message}`;
        const lost = { status: 'failed', result: undefined, error: { code: CODES.internal, message } } as const;
        running.record = ended(running.record, lost);
      }
      if (this.service.shared) await this.#write(running.record);
      return undefined;
    }
  }

  #write(record: TaskRecord): Promise<unknown> {
    const key = `task:${record.task.taskId}`;
    return this.service.storage.write({ key, value: JSON.stringify(record), ttlMs: record.keepMs });
  }

  /** What cannot be saved now is saved at a later beat. So is all that a restart of the store has lost. */
  async #save(id: string): Promise<void> {
    const running = this.#running.get(id);
    if (!running?.hasBegun) return;
    const { record } = running;
    try {
      if (hasEnded(record.task)) {
        const isExpired = Date.now() >= Date.parse(record.task.createdAt) + record.task.ttlMs;
        if ((isExpired || (await this.#store(running))) && this.#running.delete(id))
          running.call.onEnd(() => this.#shares.add(running.call.owner, -1));
        return;
      }
      const [end] = await Promise.all([
        this.service.storage.get(`task:${id}:end`),
        this.service.shared && this.#write(record),
      ]);
      if (end !== undefined) running.call.cancel('The task was cancelled.');
    } catch {
      // The store has reported it.
    }
  }

  async #renewLease(): Promise<void> {
    await this.service.shared?.write({ key: `alive:${this.service.instance}`, value: '1', ttlMs: LEASE_MS });
  }

  #onBeat(): void {
    if (this.#running.size === 0) void this.close();
    else this.#renewLease().catch(() => {});
    for (const id of this.#running.keys()) void this.#save(id);
  }
}
