import type { ContentBlock, GetPromptResult, PromptMessage } from '@modelcontextprotocol/client';
import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { isError, toJson } from '../../protocol/sendable.js';
import { choicesOf } from '../../schema/json-schema.js';
import { compileArguments, type Schema } from '../../schema/schema.js';
import type { Context } from '../context/context.js';
import { toBlock } from '../results/content.js';
import type { Call } from '../runtime/call.js';
import { type Completer, collectCompleters } from './completions.js';
import { describeItem, type ItemOptions, type PromptEntry } from './entries.js';
import type { Arguments } from './tools.js';

export interface PromptOptions<Input = Schema, Vars = Record<string, unknown>> extends ItemOptions {
  /** The arguments. Hosts send strings, which are converted where the schema wants a number or boolean. */
  input?: Input;
  /** Suggestions for an argument as the user types it. An enum needs none. */
  complete?: { [Name in keyof Arguments<Input>]?: Completer<Vars> };
}

/** A string or a block is a message from the user. */
export type Message = string | ContentBlock | { role: 'user' | 'assistant'; content: string | ContentBlock };

export type PromptHandler<Input = Schema, Vars = Record<string, unknown>> = (
  args: Arguments<Input>,
  ctx: Context<Vars>,
) => Eventually<Message | Message[] | GetPromptResult>;

export function definePrompt(name: string, options: PromptOptions, handler: PromptHandler): PromptEntry {
  const { where, listing, ...base } = describeItem('prompt', name, options, handler, ['input', 'complete']);
  const input = compileArguments(options.input, `${where}: its input`);
  const fields = Object.entries(input.json.properties ?? {});
  const listed = fields.map(([field, schema]) => {
    const { title, description } = isObject(schema) ? schema : {};
    return { name: field, title, description, required: input.json.required?.includes(field) ?? false };
  });
  const choices = new Map(fields.map(([field, schema]) => [field, choicesOf(schema)]));
  return {
    ...base,
    kind: 'prompt',
    listing: { ...listing, arguments: options.input && listed },
    completers: collectCompleters(options.complete, choices, where),
    check: (args) => input.check(args),
    run: (args, call) =>
      andThen(handler(args as Arguments<Schema>, call.contextAs(name)), (value) => toPromptResult(value, call)),
  };
}

export function toPromptResult(value: unknown, call: Call): GetPromptResult {
  if (isError(value)) throw value;
  const whole = isObject(value) && Array.isArray(value.messages) ? value : { messages: [value].flat() };
  const messages = (whole.messages as unknown[]).map(toMessage);
  return toJson({ ...whole, messages }, 'prompt', call.withhold) as GetPromptResult;
}

function toMessage(part: unknown): PromptMessage {
  if (!isObject(part) || !('role' in part)) return { role: 'user', content: toBlock(part) };
  const { role, content } = part;
  if (role === 'user' || role === 'assistant') return { ...part, role, content: toBlock(content) };
  throw new TypeError(`A prompt's message has the role "user" or "assistant", not ${JSON.stringify(role)}.`);
}
