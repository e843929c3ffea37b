import type { CreateMessageRequestParams, CreateMessageResult, Root } from '@modelcontextprotocol/client';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { checkOptions } from '../../base/options.js';
import { ABILITIES, type Ability } from '../../protocol/abilities.js';
import { downgrade, downgradeBlock } from '../../protocol/downgrade.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { toJson } from '../../protocol/sendable.js';
import type { Schema } from '../../schema/schema.js';
import { textOf } from '../results/tool-results.js';
import type { Call } from '../runtime/call.js';
import { compileForm, formSchema } from './forms.js';
import { type Question, Questions, type Reading } from './questions.js';

export interface QuestionOptions {
  /** The question's name on the wire. With one, a client may send the answer along with its first request. */
  key?: string;
}

/** A prompt, or a whole request. `maxTokens` defaults to 1024. */
export type SampleRequest = string | (Omit<CreateMessageRequestParams, 'maxTokens'> & { maxTokens?: number });

const UNUSABLE: Reading<never> = {};

export function can({ peer, route, round, replay }: Call, ability: Ability): boolean {
  const reachable = peer.revision.stateless || (round?.channel.streams !== false && !replay);
  return Boolean(route.asks && reachable && own(ABILITIES, ability)?.declared(peer));
}

/** Never throws and never rejects unheard, so a question that nobody awaits cannot bring the process down. */
function put<T>(
  call: Call,
  ability: Ability,
  options: QuestionOptions | undefined,
  make: () => Question<T>,
): Promise<T> {
  const answer = new Promise<T>((resolve, reject) => {
    if (options !== undefined) checkOptions(options, ['key'], `ctx.${ability}()`);
    if (!call.route.asks) throw new TypeError(`Only a tool, prompt or resource can ask, and this is ${call.method}.`);
    if (!can(call, ability)) throw cannot(call, ability);
    if (!call.replay) call.questions ??= new Questions(call);
    (call.replay ?? call.questions)?.add({
      ...make(),
      key: options?.key,
      attempts: 0,
      resolve: resolve as (value: unknown) => void,
      reject,
    });
  });
  answer.catch(() => {});
  return answer;
}

function cannot(call: Call, ability: Ability): Error {
  const { words, needs } = ABILITIES[ability];
  const message = `"${call.name}" stopped, because it needs a host that can ${words}, and this one cannot.`;
  if (!call.peer.revision.stateless) return new ToolError(message);
  return new ProtocolError(CODES.missingCapability, message, { requiredCapabilities: needs });
}

function elicitation<T>(
  call: Call,
  params: JsonObject,
  refused: T,
  accepted: (content: unknown) => Reading<T> | Promise<Reading<T>>,
): Question<T> {
  if (typeof params.message !== 'string') throw new TypeError('A question starts with its message, a string.');
  return {
    method: 'elicitation/create',
    params: (fault) =>
      downgrade(
        'elicitation',
        { ...params, message: [params.message, fault].filter(Boolean).join('\n\n') },
        call.peer.revision,
      ),
    read({ action, content }) {
      if (action === 'accept') return accepted(content ?? {});
      return action === 'decline' || action === 'cancel' ? { value: refused } : UNUSABLE;
    },
  };
}

export function confirm(call: Call, message: string): Promise<boolean> {
  const params = { mode: 'form', message, requestedSchema: { type: 'object', properties: {} } };
  return put(call, 'confirm', undefined, () => elicitation(call, params, false, () => ({ value: true })));
}

export function ask(call: Call, message: string, schema: Schema, options?: QuestionOptions): Promise<unknown> {
  return put(call, 'ask', options, () => {
    const form = compileForm(schema, 'The schema given to ctx.ask()');
    const params = { mode: 'form', message, requestedSchema: formSchema(form.json, call.peer.revision) };
    return elicitation<unknown>(call, params, undefined, async (content) => {
      const checked = await form.check(content);
      return checked.issues ? { fault: checked.lines.join('\n') } : checked;
    });
  });
}

export function visit(call: Call, message: string, url: string | URL): Promise<boolean> {
  return put(call, 'visit', undefined, () => {
    const { href, protocol } = new URL(url);
    if (protocol !== 'https:' && protocol !== 'http:')
      throw new TypeError(`ctx.visit() takes a web address, not ${href}.`);
    const params = { mode: 'url', message, url: href, elicitationId: crypto.randomUUID() };
    return elicitation(call, params, false, () => ({ value: true }));
  });
}

export function sample(
  call: Call,
  request: SampleRequest,
  options?: QuestionOptions,
): Promise<CreateMessageResult & { text: string }> {
  const given: Exclude<SampleRequest, string> =
    typeof request === 'string' ? { messages: [{ role: 'user', content: { type: 'text', text: request } }] } : request;
  return put(call, given.tools || given.toolChoice ? 'sampleWithTools' : 'sample', options, () => {
    const { revision } = call.peer;
    const messages = revision.samplingTools
      ? given.messages
      : given.messages.flatMap(({ role, content }) =>
          [content].flat().map((block) => ({ role, content: downgradeBlock(block as never, revision) })),
        );
    const params = toJson({ maxTokens: 1024, ...given, messages }, 'request') as JsonObject;
    return {
      method: 'sampling/createMessage',
      params: () => params,
      read(answer) {
        const content = [answer.content].flat();
        if (typeof answer.role !== 'string' || !content.every(isObject)) return UNUSABLE;
        return { value: { ...(answer as CreateMessageResult), text: textOf({ content: content as never }) } };
      },
    };
  });
}

export function roots(call: Call, options?: QuestionOptions): Promise<Root[]> {
  return put(call, 'roots', options, () => ({
    method: 'roots/list',
    params: () => ({}),
    read: ({ roots: given }) =>
      Array.isArray(given) && given.every((root) => typeof root?.uri === 'string')
        ? { value: given as Root[] }
        : UNUSABLE,
  }));
}

/** Puts another server's question as it is, and gives the answer as it came. */
export function relayQuestion(call: Call, method: string, given: JsonObject): Promise<JsonObject> {
  const abilities: Record<string, Ability> = {
    'elicitation/create': given.mode === 'url' ? 'visit' : 'ask',
    'sampling/createMessage': given.tools || given.toolChoice ? 'sampleWithTools' : 'sample',
    'roots/list': 'roots',
  };
  const ability = own(abilities, method);
  if (!ability)
    return Promise.reject(new ToolError(`The other server asked for ${method}, which cannot be passed on.`));
  const asked = { ...(ability === 'visit' && { elicitationId: crypto.randomUUID() }), ...given, _meta: undefined };
  const params = method === 'elicitation/create' ? downgrade('elicitation', asked, call.peer.revision) : asked;
  return put(call, ability, undefined, () => ({ method, params: () => params, read: (value) => ({ value }) }));
}
