import { andThen } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { choicesOf } from '../../schema/json-schema.js';
import { compileArguments, type Schema } from '../../schema/schema.js';
import type { Arguments, PromptHandler, PromptOptions } from '../contract/options.js';
import { toPromptResult } from '../results/prompt-results.js';
import { collectCompleters } from './completers.js';
import { describeItem, type PromptEntry } from './entries.js';

export function definePrompt(
  name: string,
  options: PromptOptions,
  handler: PromptHandler,
  declared: readonly string[],
): PromptEntry {
  const { where, listing, ...base } = describeItem('prompt', name, options, handler, ['input', 'complete'], declared);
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
      andThen(handler(args as Arguments<Schema>, call.contextAs(name)), (value) =>
        toPromptResult(value, call.withhold),
      ),
  };
}
