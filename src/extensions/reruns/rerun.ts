import type { Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { ToolError } from '../../protocol/errors.js';
import { encodeResult } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { toJson } from '../../protocol/sendable.js';
import type { ToolEntry } from '../../server/catalogue/entries.js';
import type { Open } from '../../server/context/questions.js';
import type { Call } from '../../server/runtime/call.js';
import { checkSize, encodeOutcome } from '../../server/runtime/replies.js';
import { fingerprintOf, unknownState } from '../../server/runtime/waiting.js';
import { digest, seal, unseal } from './seal.js';

/** What one round leaves for the next. The client carries it, and can neither read nor change it. */
interface Memory {
  id: string;
  until: number;
  round: number;
  /** By a digest of the question, so that an answer is given only to the words that it was given to. */
  answers: JsonObject;
  /** The digest behind each key that was put. */
  put: Record<string, string>;
  done: [key: string, value?: unknown][];
}

/** Runs a handler from the top, with the answers of earlier rounds. At its first new question the round ends. */
export async function runReplayed(call: Call, work: () => Eventually<object>): Promise<object> {
  const { service } = call.connection;
  const { requestState, inputResponses } = call.peer.revision.stateless ? call.params : ({} as JsonObject);
  if (service.secrets.length === 0 && service.local) service.secrets.push(crypto.randomUUID());
  const fault = service.local
    ? undefined
    : replayFault(call.core.catalogue.shelves.tool.entries.get(call.params.name as string), service);
  if (fault) throw new TypeError(fault);
  const boundTo = JSON.stringify([call.core.info.name, call.auth?.subject, fingerprintOf(call)]);
  let memory: Memory = { id: '', until: 0, round: 0, answers: {}, put: {}, done: [] };
  if (requestState !== undefined) {
    memory = JSON.parse((await unseal(String(requestState), service.secrets, boundTo)) ?? 'null');
    const left = (memory?.until ?? 0) - Date.now();
    // Clocks differ, so the mark outlasts the state.
    const isSpent = async (): Promise<boolean> =>
      Boolean(service.shared ?? service.local) &&
      !(await service.storage.write({
        key: `used:${memory.id}`,
        value: '1',
        ttlMs: left + 300_000,
        ifStill: undefined,
      }));
    if (left <= 0 || (await isSpent())) throw unknownState();
    if (memory.round > LIMITS.replayRounds)
      throw new ToolError(
        `The call has asked ${LIMITS.replayRounds} rounds of questions. A replay tool must ask the same each time.`,
      );
  }
  const given = isObject(inputResponses) ? inputResponses : {};
  for (const [key, question] of Object.entries(memory.put)) memory.answers[question] = own(given, key);
  return new Promise((resolve, reject) => {
    call.replay = new Replay(call, memory, boundTo, requestState === undefined ? { ...given } : {}, reject);
    Promise.resolve().then(work).then(resolve, reject);
  });
}

/** Why a `replay` tool cannot be served over HTTP, if it cannot. */
export function replayFault(
  tool: ToolEntry | undefined,
  { secrets, shared }: { secrets: readonly string[]; shared: unknown },
): string | undefined {
  if (!tool?.replays) return undefined;
  if (secrets.length === 0)
    return `The tool "${tool.key}" has replay: true, which needs the option secret where it is served.`;
  const { idempotentHint, readOnlyHint } = (tool.listing.annotations ?? {}) as JsonObject;
  if (shared || idempotentHint || readOnlyHint) return undefined;
  return `Without a store, an answer to "${tool.key}" can be sent twice. Pass a store, or make the tool safe to repeat and give it annotations: { idempotentHint: true }.`;
}

export class Replay {
  readonly #open = new Map<string, { question: string; request: object }>();
  readonly #seen = new Map<string, number>();
  /** Answers being read and work being done. The round does not end before they have. */
  #busy = 0;
  #ended = false;

  constructor(
    readonly call: Call,
    readonly memory: Memory,
    readonly boundTo: string,
    readonly upFront: JsonObject,
    readonly stop: (reason: unknown) => void,
  ) {}

  add(question: Open): void {
    const text = JSON.stringify([
      question.method,
      question.key,
      { ...question.params(undefined), elicitationId: undefined },
    ]);
    const times = (this.#seen.get(text) ?? 0) + 1;
    this.#seen.set(text, times);
    this.#during(async () => {
      const name = await digest(`${times} ${text}`);
      const answer =
        this.memory.answers[name] ??
        (question.key !== undefined && times === 1 ? own(this.upFront, question.key) : undefined);
      const reading = isObject(answer) ? await question.read(answer) : {};
      this.memory.answers[name] = 'value' in reading ? answer : undefined;
      if ('value' in reading) question.resolve(reading.value);
      else
        this.#open.set(question.key ?? `question-${name}`, {
          question: name,
          request: { method: question.method, params: question.params(reading.fault) },
        });
    }).catch(question.reject);
  }

  once(key: string, work: () => unknown): Promise<unknown> {
    const known = this.memory.done.find(([name]) => name === key);
    if (known) return Promise.resolve(structuredClone(known[1]));
    return this.#during(async () => {
      const json = JSON.stringify([
        key,
        ...[toJson(await work(), `ctx.once("${key}")`, this.call.withhold)].filter((value) => value !== undefined),
      ]);
      this.memory.done.push(JSON.parse(json));
      // The first round gets what later ones will.
      return JSON.parse(json)[1];
    });
  }

  async #during<T>(work: () => Promise<T>): Promise<T> {
    // What starts after the round has ended could not be remembered, so it waits for the next.
    if (this.#ended) return new Promise(() => {});
    this.#busy++;
    try {
      return await work();
    } finally {
      this.#busy--;
      if (this.#open.size > 0) setTimeout(() => this.#endRound().catch(this.stop));
    }
  }

  async #endRound(): Promise<void> {
    const { call, memory } = this;
    if (this.#busy > 0 || this.#ended || !call.round) return;
    this.#ended = true;
    const open = [...this.#open];
    const next: Memory = {
      ...memory,
      id: crypto.randomUUID(),
      until: Date.now() + call.core.limits.questionMs,
      round: memory.round + 1,
      put: Object.fromEntries(open.map(([key, { question }]) => [key, question])),
    };
    const requestState = await seal(JSON.stringify(next), call.connection.service.secrets[0] as string, this.boundTo);
    const result = {
      resultType: 'input_required',
      inputRequests: Object.fromEntries(open.map(([key, { request }]) => [key, request])),
      requestState,
    };
    if (call.round)
      call.answer(
        'input_required',
        checkSize(encodeResult(call.round.id, encodeOutcome(result, call, true)), call.core.limits.resultBytes),
      );
    // The handler is left where it is, so none of its catch blocks runs. Middleware does get to finish.
    this.stop(new DOMException('The round ended with a question.', 'InputRequired'));
  }
}
