import type { Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { ToolError, unknownState } from '../../protocol/errors.js';
import { findRevision } from '../../protocol/revisions.js';
import type { Call, Service } from '../../server/contract/call.js';
import type { Item } from '../../server/contract/items.js';
import type { Extension } from '../../server/extension.js';
import { type Memory, Rerun, roundEnded } from './rerun.js';
import { seal, unseal } from './seal.js';

declare module '../../server/contract/options.js' {
  interface ToolOptions {
    /** Runs it again for each round of questions, for where no process outlives a request. */
    replay?: boolean;
  }
}

const MOST_ROUNDS = 100;
/** Clocks differ, so the mark of a spent state outlasts the state. */
const SKEW_MS = 300_000;

/** `replay: true` on a tool. */
export const RERUNS: Extension = {
  id: 'tsugite/reruns',
  shared: true,
  options: ['replay'],
  wrap(tool) {
    if (!tool.options.replay) return undefined;
    if (tool.options.task)
      throw new TypeError(
        `The tool "${tool.name}" cannot have both task and replay: a task needs a process that outlives the request.`,
      );
    return { readsState: true, run: (args, call) => runRound(tool, call, () => tool.run(args, call)) };
  },
  start(service) {
    for (const tool of service.items('tool')) if (tool.options.replay) checkServable(tool, service);
  },
};

function checkServable({ name, listing }: Item, { local, secrets, hasStore }: Service): void {
  if (local) return;
  if (secrets.length === 0)
    throw new TypeError(`The tool "${name}" has replay: true, which needs the option secret where it is served.`);
  const { idempotentHint, readOnlyHint } = (listing.annotations ?? {}) as JsonObject;
  if (hasStore || idempotentHint || readOnlyHint) return;
  throw new TypeError(
    `Without a store, an answer to "${name}" can be sent twice. Pass a store, or make the tool safe to repeat and give it annotations: { idempotentHint: true }.`,
  );
}

/** For the local user, a secret need not outlive the storage that knows which states are spent. */
const localSecrets = new WeakMap<Service, string[]>();

function secretsOf(service: Service): readonly string[] {
  if (service.secrets.length > 0) return service.secrets;
  if (!localSecrets.has(service)) localSecrets.set(service, [crypto.randomUUID()]);
  return localSecrets.get(service) as string[];
}

/** Runs a handler from the top, with the answers of earlier rounds. */
async function runRound(tool: Item, call: Call, work: () => Eventually<object>): Promise<object> {
  const { service, context } = call;
  checkServable(tool, service);
  // A wrapper or middleware may try again. After a question that would only repeat the handler's work.
  const earlier = call.asker instanceof Rerun ? call.asker : undefined;
  if (earlier && !call.isAwaited) throw roundEnded();
  const { requestState, inputResponses } = findRevision(context.client.protocol).stateless
    ? context.params
    : ({} as JsonObject);
  const boundTo = JSON.stringify([service.info.name, context.auth?.subject, call.fingerprint]);
  const isFirst = requestState === undefined;
  const memory: Memory =
    earlier?.memory ??
    (isFirst
      ? { id: '', until: 0, round: 0, answers: {}, put: {}, done: [] }
      : await recall(String(requestState), boundTo, service));
  const given = isObject(inputResponses) ? inputResponses : {};
  for (const [key, question] of Object.entries(memory.put)) memory.answers[question] = own(given, key);
  const keep = (next: Memory): Promise<string> => seal(JSON.stringify(next), secretsOf(service)[0] as string, boundTo);
  return new Promise((resolve, reject) => {
    call.asker = new Rerun(call, memory, keep, isFirst ? { ...given } : {}, reject);
    Promise.resolve().then(work).then(resolve, reject);
  });
}

/** Opens a state. Where all instances have the same storage, it does so only once. */
async function recall(state: string, boundTo: string, service: Service): Promise<Memory> {
  const memory: Memory | null = JSON.parse((await unseal(state, secretsOf(service), boundTo)) ?? 'null');
  const left = (memory?.until ?? 0) - Date.now();
  if (!memory || left <= 0) throw unknownState();
  const spend = { key: `used:${memory.id}`, value: '1', ttlMs: left + SKEW_MS, ifStill: undefined };
  if ((service.hasStore || service.local) && !(await service.storage.write(spend))) throw unknownState();
  if (memory.round > MOST_ROUNDS)
    throw new ToolError(
      `The call has asked ${MOST_ROUNDS} rounds of questions. A replay tool must ask the same each time.`,
    );
  return memory;
}
