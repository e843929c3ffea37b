import type { ContentBlock, GetPromptResult, PromptMessage } from '@modelcontextprotocol/client';
import { invalidParams } from '../protocol/errors.js';
import { andThen, type Eventually } from '../protocol/eventually.js';
import { isObject, toJson } from '../protocol/json.js';
import { choicesOf } from '../schema/json-schema.js';
import { compileArguments, type Schema } from '../schema/schema.js';
import { type Completer, collectCompleters } from './completions.js';
import { toBlock } from './content.js';
import type { Context } from './context.js';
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
  const input = options.input === undefined ? undefined : compileArguments(options.input, `${where}: its input`);
  const fields = Object.entries(input?.json.properties ?? {});
  const listed = fields.map(([field, schema]) => {
    const { title, description } = isObject(schema) ? schema : {};
    return { name: field, title, description, required: input?.json.required?.includes(field) ?? false };
  });
  const choices = new Map(fields.map(([field, schema]) => [field, choicesOf(schema)]));
  return {
    ...base,
    kind: 'prompt',
    listing: { ...listing, arguments: input && listed },
    completers: collectCompleters(options.complete, choices, where),
    run: (args, call) =>
      andThen(input ? input.check(args) : { value: {} }, (checked) => {
        if (checked.issues)
          throw invalidParams(`Invalid arguments for "${call.params.name}":\n- ${checked.lines.join('\n- ')}`);
        return andThen(handler(checked.value as Arguments<Schema>, call.context), toPromptResult);
      }),
  };
}

export function toPromptResult(value: unknown): GetPromptResult {
  const whole = isObject(value) && Array.isArray(value.messages) ? value : { messages: [value].flat() };
  return toJson({ ...whole, messages: (whole.messages as unknown[]).map(toMessage) }, 'prompt') as GetPromptResult;
}

function toMessage(part: unknown): PromptMessage {
  if (!isObject(part) || !('role' in part)) return { role: 'user', content: toBlock(part) };
  const { role, content } = part;
  if (role === 'user' || role === 'assistant') return { role, content: toBlock(content) };
  throw new TypeError(`A prompt's message has the role "user" or "assistant", not ${JSON.stringify(role)}.`);
}
