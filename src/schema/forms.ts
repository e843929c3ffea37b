import { isObject } from '../base/json.js';
import { ToolError } from '../protocol/errors.js';
import type { Revision } from '../protocol/revisions.js';
import { branchesOf, choicesOf, type JsonSchema, type SubSchema, typesOf, withoutNull } from './json-schema.js';
import { type CompiledSchema, compileArguments, type Schema } from './schema.js';

const compiled = new WeakMap<object, CompiledSchema>();

export function compileForm(schema: Schema, where: string): CompiledSchema {
  const form = compiled.get(schema) ?? compileArguments(schema, where);
  compiled.set(schema, form);
  return form;
}

/** The keywords that an elicitation form allows for each type. The full schema still checks the answer. */
const KEYWORDS: Record<string, readonly string[]> = {
  string: ['minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  boolean: [],
  array: ['minItems', 'maxItems'],
};

const FORMATS: unknown[] = ['email', 'uri', 'date', 'date-time'];

/** Cuts a schema down to the flat forms that the revision defines. Clients refuse anything more. */
export function formSchema({ properties = {}, required }: JsonSchema, revision: Revision): JsonSchema {
  const fields = Object.entries(properties).map(([name, field]) => [
    name,
    formField(name, withoutNull(field), revision),
  ]);
  return { type: 'object', properties: Object.fromEntries(fields), required };
}

function formField(name: string, field: JsonSchema, revision: Revision): JsonSchema {
  const choices = choiceList(field);
  const type = choices ? 'string' : typesOf(field).find((one) => one !== 'null');
  const items = type === 'array' ? choiceList(withoutNull(field.items as SubSchema)) : undefined;
  const keywords = KEYWORDS[type ?? ''];
  if (!keywords || (type === 'array' && !items)) {
    throw new TypeError(
      `ctx.ask() cannot show the field "${name}". A form holds strings, numbers, booleans, enums and arrays of enums.`,
    );
  }
  if (items && !revision.richForms) throw new ToolError(`This host's forms cannot show the multiple choice "${name}".`);
  const sent: JsonSchema = { type, title: field.title, description: field.description };
  if (revision.richForms || type === 'boolean')
    sent.default = choices && field.default != null ? String(field.default) : (field.default ?? undefined);
  if (choices) {
    if (!choices.titled) return { ...sent, enum: choices.values, enumNames: field.enumNames };
    if (revision.richForms) return { ...sent, oneOf: choices.titled };
    return { ...sent, enum: choices.values, enumNames: choices.titled.map(({ title }) => title) };
  }
  for (const keyword of keywords) sent[keyword] = field[keyword];
  if (FORMATS.includes(field.format)) sent.format = field.format;
  if (items) sent.items = items.titled ? { anyOf: items.titled } : { type: 'string', enum: items.values };
  return sent;
}

/** Choices travel as strings. Argument repair turns a chosen number back. */
function choiceList(field: JsonSchema): { values: string[]; titled?: { const: string; title: string }[] } | undefined {
  const values = choicesOf(field)
    .filter((value) => value !== null)
    .map(String);
  if (values.length === 0 || field.type === 'boolean') return undefined;
  const branches = branchesOf(field)
    ?.filter(isObject)
    .filter((branch) => 'const' in branch && branch.title);
  if (branches?.length !== values.length) return { values };
  return { values, titled: branches.map((branch) => ({ const: String(branch.const), title: String(branch.title) })) };
}
