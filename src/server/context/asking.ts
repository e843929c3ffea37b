import type { CreateMessageResult, Root } from '@modelcontextprotocol/client';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { checkOptions } from '../../base/options.js';
import { ABILITIES, type Ability } from '../../protocol/abilities.js';
import { downgrade, downgradeBlock } from '../../protocol/downgrade.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import { toJson } from '../../protocol/sendable.js';
import { compileForm, formSchema } from '../../schema/forms.js';
import type { Schema } from '../../schema/schema.js';
import type { Answer, Question } from '../contract/channel.js';
import type { QuestionOptions, SampleRequest } from '../contract/context.js';
import { textOf } from '../results/tool-results.js';
import type { ServedCall } from '../runtime/call.js';
import { Questions } from './questions.js';

type Posed<T> = Pick<Question<T>, 'method' | 'params' | 'read'>;

const UNUSABLE: Answer<never> = {};

export function can({ peer, procedure, round, asker }: ServedCall, ability: Ability): boolean {
  const reachable = peer.revision.stateless || (round?.channel.streams !== false && !asker);
  return Boolean(procedure.asks && reachable && own(ABILITIES, ability)?.declared(peer));
}

/** Never throws and never rejects unheard, so a question that nobody awaits cannot bring the process down. */
function put<T>(
  call: ServedCall,
  ability: Ability,
  options: QuestionOptions | undefined,
  make: () => Posed<T>,
): Promise<T> {
  const answer = new Promise<T>((resolve, reject) => {
    if (options !== undefined) checkOptions(options, ['key'], `ctx.${ability}()`);
    if (!call.procedure.asks)
      throw new TypeError(`Only a tool, prompt or resource can ask, and this is ${call.method}.`);
    if (!can(call, ability)) throw cannot(call, ability);
    if (!call.asker) call.questions ??= new Questions(call);
    (call.asker ?? (call.questions as Questions)).add({ ...make(), key: options?.key, resolve, reject });
  });
  answer.catch(() => {});
  return answer;
}

function cannot(call: ServedCall, ability: Ability): Error {
  const { words, needs } = ABILITIES[ability];
  const message = `"${call.name}" stopped, because it needs a host that can ${words}, and this one cannot.`;
  if (!call.peer.revision.stateless) return new ToolError(message);
  return new ProtocolError(CODES.missingCapability, message, { requiredCapabilities: needs });
}

function elicitation<T>(
  call: ServedCall,
  params: JsonObject,
  refused: T,
  accepted: (content: unknown) => Answer<T> | Promise<Answer<T>>,
): Posed<T> {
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

export function confirm(call: ServedCall, message: string): Promise<boolean> {
  const params = { mode: 'form', message, requestedSchema: { type: 'object', properties: {} } };
  return put(call, 'confirm', undefined, () => elicitation(call, params, false, () => ({ value: true })));
}

export function ask(call: ServedCall, message: string, schema: Schema, options?: QuestionOptions): Promise<unknown> {
  return put(call, 'ask', options, () => {
    const form = compileForm(schema, 'The schema given to ctx.ask()');
    const params = { mode: 'form', message, requestedSchema: formSchema(form.json, call.peer.revision) };
    return elicitation<unknown>(call, params, undefined, async (content) => {
      const checked = await form.check(content);
      return checked.issues ? { fault: checked.lines.join('\n') } : checked;
    });
  });
}

export function visit(call: ServedCall, message: string, url: string | URL): Promise<boolean> {
  return put(call, 'visit', undefined, () => {
    const { href, protocol } = new URL(url);
    if (protocol !== 'https:' && protocol !== 'http:')
      throw new TypeError(`ctx.visit() takes a web address, not ${href}.`);
    const params = { mode: 'url', message, url: href, elicitationId: crypto.randomUUID() };
    return elicitation(call, params, false, () => ({ value: true }));
  });
}

export function sample(
  call: ServedCall,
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

export function roots(call: ServedCall, options?: QuestionOptions): Promise<Root[]> {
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
export function passOn(call: ServedCall, method: string, given: JsonObject): Promise<JsonObject> {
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
