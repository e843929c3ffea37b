import type { Client, StandardSchemaV1 } from '@modelcontextprotocol/client';
import type { JsonObject } from '../../base/json.js';
import { ToolError } from '../../protocol/errors.js';
import { META } from '../../protocol/peer.js';
import type { EntryCall } from '../../server/catalogue/entries.js';
import { APPS_CAPABILITY } from '../../transport/client/lists.js';
import { NO_TIMEOUT } from '../../transport/client/target.js';

const MOST_ROUNDS = 1000;

const AS_IT_IS: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': { version: 1, vendor: 'tsugite', validate: (value) => ({ value: value as JsonObject }) },
};

/** What a call asks of the other server. */
export interface Relayed {
  readonly call: EntryCall;
  readonly method: string;
  readonly params: JsonObject;
  readonly headers?: Record<string, string>;
}

/** Sends one request, and passes its progress back. */
export function send(
  client: Client,
  { call, method, params, headers }: Relayed,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { progress, meta } = call.context;
  const _meta = { traceparent: meta.traceparent, tracestate: meta.tracestate, ...(params._meta as object) };
  return client.request({ method, params: { ...params, _meta } }, AS_IT_IS, {
    signal,
    headers,
    timeout: NO_TIMEOUT,
    allowInputRequired: true,
    onprogress:
      meta.progressToken === undefined
        ? undefined
        : (report) => progress(report.progress, report.total, report.message),
  });
}

/** Sends a request to a 2026-07-28 server, and again with the answers for as long as its result is a question. */
export async function sendInRounds(client: Client, relayed: Relayed): Promise<JsonObject> {
  const { call, params } = relayed;
  const { client: caller, signal } = call.context;
  const { elicitation, sampling, roots } = caller.capabilities;
  const capabilities = {
    ...APPS_CAPABILITY,
    elicitation: caller.can('ask') || caller.can('visit') ? elicitation : undefined,
    sampling: caller.can('sample') ? sampling : undefined,
    roots: caller.can('roots') ? roots : undefined,
  };
  const _meta = { [META.capabilities]: capabilities, [META.logLevel]: call.logLevel };
  let retry = {};
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const result = await send(client, { ...relayed, params: { ...params, ...retry, _meta } }, signal);
    if (result.resultType !== 'input_required') return result;
    const asked = Object.entries(
      (result.inputRequests ?? {}) as Record<string, { method: string; params?: JsonObject }>,
    );
    const answers = asked.map(async ([key, question]) => [key, await call.ask(question.method, question.params ?? {})]);
    retry = { inputResponses: Object.fromEntries(await Promise.all(answers)), requestState: result.requestState };
  }
  throw new ToolError('The other server asks without end.');
}

/** The HTTP status that a request failed with, if it did. */
export function statusOf(error: unknown): number | undefined {
  return (error as { data?: { status?: number } }).data?.status;
}
