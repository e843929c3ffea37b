import { isObject, type JsonObject } from '../../base/json.js';
import { CODES } from '../../protocol/errors.js';
import { META } from '../../protocol/peer.js';
import { type Target, transportFor } from '../../transport/client/target.js';
import { type Difference, differences, pathMatcher } from '../wirelog/differences.js';
import type { Conversation, Step } from './conversations.js';
import { Requester } from './requester.js';

/** What differs from one run to the next by design. */
const ALWAYS_IGNORED = ['result.requestState', 'params.elicitationId', 'serverInfo.version', `${META.server}.version`];

export interface ReplayOptions {
  ignore: readonly string[];
  timeoutMs: number;
  /** Extra HTTP headers for a request. */
  headersFor(request: JsonObject): Record<string, string>;
  /** Is told of each request, or unexpected question, once its outcome is known. */
  report(request: JsonObject, changes: Difference[]): void;
}

/** Sends the client's side of one recorded process again, with the overlap that its requests had. */
export async function replay(conversation: Conversation, target: Target, options: ReplayOptions): Promise<void> {
  const run = new Run(conversation, target, options);
  try {
    for (const step of conversation.steps) await run.take(step);
  } finally {
    await run.close();
  }
}

class Run {
  readonly #ignored: ReturnType<typeof pathMatcher>;
  readonly #lines = new Map<string, Requester>();
  readonly #replies = new Map<JsonObject, Promise<JsonObject>>();
  /** The state that the server gave now, for each that it gave then. */
  readonly #states = new Map<unknown, unknown>();
  readonly #handshakes = new Map<string, JsonObject>();
  /** The session whose handshake a program had last. */
  #current: string | undefined;

  constructor(
    readonly conversation: Conversation,
    readonly target: Target,
    readonly options: ReplayOptions,
  ) {
    this.#ignored = pathMatcher([...ALWAYS_IGNORED, ...options.ignore]);
  }

  async take({ conn, sent, reply }: Step): Promise<void> {
    if (reply) return this.#compare(conn, sent, reply);
    const line = await this.#line(conn);
    const params = isObject(sent.params) ? sent.params : {};
    const handshake = this.#handshakes.get(conn);
    // Sessions that were recorded over HTTP take turns on a program's one pipe.
    if (handshake && this.#current !== conn && !('url' in this.target)) await this.#request(line, handshake);
    if (sent.method === 'initialize') this.#handshakes.set(conn, sent);
    if (this.#handshakes.has(conn)) this.#current = conn;
    if (sent.id === undefined) await line.tell(sent);
    else if (params.inputResponses === undefined && params.requestState === undefined)
      this.#replies.set(sent, this.#request(line, sent));
    else if (params.requestState === undefined || this.#states.has(params.requestState)) {
      const requestState = this.#states.get(params.requestState);
      this.#replies.set(sent, this.#request(line, { ...sent, params: { ...params, requestState } }));
    }
    return undefined;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#lines.values()].map((line) => line.transport.close()));
  }

  async #compare(conn: string, sent: JsonObject, recorded: JsonObject): Promise<void> {
    const reply = await (this.#replies.get(sent) ?? { error: 'Not sent: the question that it answers has changed.' });
    this.#replies.delete(sent);
    const outcome = ({ result, error }: JsonObject): object => ({ result, error });
    const changes = differences(outcome(recorded), outcome(reply), this.#ignored);
    const [then, now] = [recorded.result, (reply as JsonObject).result].map((result) =>
      isObject(result) ? result : {},
    );
    // A recorded yes is given only to the question that it was given to.
    if (changes.length === 0 && then?.requestState !== undefined)
      this.#states.set(then.requestState, now?.requestState);
    if (sent.method === 'initialize')
      this.#lines.get(conn)?.transport.setProtocolVersion?.(String(now?.protocolVersion));
    for (const question of this.conversation.questions.get(conn) ?? []) {
      if (question.during === sent && !question.used)
        changes.push({ path: 'question', recorded: question.asked, now: undefined });
    }
    this.options.report(sent, changes);
  }

  async #line(conn: string): Promise<Requester> {
    const key = 'url' in this.target ? conn : '';
    const known = this.#lines.get(key);
    if (known) return known;
    const line: Requester = new Requester(transportFor(this.target), (asked) =>
      this.#answer(line, key || this.#current || conn, asked),
    );
    this.#lines.set(key, line);
    await line.transport.start();
    return line;
  }

  #request(line: Requester, sent: JsonObject): Promise<JsonObject> {
    return line.request(sent, this.options.timeoutMs, this.options.headersFor(sent));
  }

  #answer(line: Requester, conn: string, { id, method, params }: JsonObject): void {
    const asked = { method, params };
    const same = this.conversation.questions
      .get(conn)
      ?.find((one) => !one.used && differences(one.asked, asked, this.#ignored).length === 0);
    if (same) same.used = true;
    else if (method !== 'ping') this.options.report(asked, [{ path: 'question', recorded: undefined, now: asked }]);
    const unknown = { error: { code: CODES.invalidRequest, message: 'The recording has no answer to this.' } };
    const answer = method === 'ping' ? { result: {} } : (same?.answer ?? unknown);
    void line.tell({ ...answer, id });
  }
}
