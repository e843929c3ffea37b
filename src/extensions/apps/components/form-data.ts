import { isObject, own } from '../../../base/json.js';
import { compileForm } from '../../../schema/forms.js';
import { choicesOf, type JsonSchema, typesOf, withoutNull } from '../../../schema/json-schema.js';
import type { Parsed, Schema } from '../../../schema/schema.js';

/** One control of a form. A field of a nested object is named `outer.inner`. */
export interface Field {
  readonly name: string;
  readonly path: readonly string[];
  readonly schema: JsonSchema;
  readonly type: string;
  readonly required: boolean;
  /** The values to choose among, of the field itself or of its items. */
  readonly choices: unknown[];
}

/** What a `Form` shows again after a failed try: what was typed, and what is wrong with it, by field name. */
export interface FormState {
  values: Record<string, unknown>;
  errors: Record<string, string>;
}

export function fieldsOf(
  { properties = {}, required = [] }: JsonSchema,
  outer: readonly string[] = [],
  needed = true,
): Field[] {
  return Object.entries(properties).flatMap(([key, property]): Field | Field[] => {
    const schema = withoutNull(property);
    const path = [...outer, key];
    const type = typesOf(schema).find((one) => one !== 'null') ?? 'string';
    const isRequired = needed && required.includes(key);
    if (type === 'object') return fieldsOf(schema, path, isRequired);
    const item = type === 'array' ? withoutNull(schema.items as JsonSchema) : schema;
    if (type === 'array' && typesOf(item).some((one) => one === 'object' || one === 'array')) {
      throw new TypeError(`A Form cannot show the field "${path.join('.')}", which is a list of objects or lists.`);
    }
    return {
      name: path.join('.'),
      path,
      schema,
      type,
      required: isRequired,
      choices: choicesOf(item).filter((one) => one !== null),
    };
  });
}

/** Reads a posted `Form`. It gives the parsed `value`, or else the `values` and `errors` to render it again with. */
export async function readForm<S extends Schema>(
  c: { req: { formData(): Promise<FormData> } },
  schema: S,
): Promise<{ value: Parsed<S>; errors?: undefined } | (FormState & { value?: undefined })> {
  const form = compileForm(schema, 'The schema given to readForm()');
  const posted = await c.req.formData();
  const fields = fieldsOf(form.json);
  const [values, input] = [{}, {}];
  for (const field of fields) {
    const texts = posted.getAll(field.name).filter((text) => typeof text === 'string');
    place(
      values,
      field.path,
      field.type === 'boolean'
        ? texts.length > 0
        : field.choices.length > 0 && field.type === 'array'
          ? texts
          : (texts[0] ?? ''),
    );
    const value = toValue(field, texts);
    if (value !== undefined || field.required) place(input, field.path, value);
  }
  const checked = await form.check(JSON.parse(JSON.stringify(input)));
  if (!checked.issues) return { value: checked.value as Parsed<S> };
  const errors = new Map<string, string>();
  for (const { path = [], message } of checked.issues) {
    const name = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)).join('.');
    const field = fields.find((one) => name === one.name || name.startsWith(`${one.name}.`));
    const missing = field?.required && valueAt(input, field.path) === undefined;
    if (!errors.has(field?.name ?? '')) errors.set(field?.name ?? '', missing ? 'This is required.' : message);
  }
  return { values, errors: Object.fromEntries(errors) };
}

/** Numbers stay text here: argument repair converts them, and only where nothing is lost. */
function toValue({ type, choices, schema, required }: Field, texts: string[]): unknown {
  if (type === 'boolean') return texts.length > 0;
  const [text = ''] = texts;
  if (type === 'array') {
    const items =
      choices.length > 0
        ? texts
        : text
            .split(/\r?\n/)
            .map((line) => line.trim())
            .filter(Boolean);
    return items.length > 0 || required || schema.default ? items : undefined;
  }
  if (text === '') return undefined;
  // A number input accepts 007 and .5, which are no JSON.
  if (type === 'number' || type === 'integer')
    return text
      .trim()
      .replace(/^(-?)0*(?=\d)/, '$1')
      .replace(/^(-?)\./, (_, sign) => `${sign}0.`);
  if (schema.format === 'date-time') return text.replace(/T\d\d:\d\d$/, '$&:00').replace(/T[\d:.]+$/, '$&Z');
  return text.replaceAll('\r\n', '\n');
}

function place(target: Record<string, unknown>, [key = '', ...rest]: readonly string[], value: unknown): void {
  if (!Object.hasOwn(target, key)) Object.defineProperty(target, key, { value: {}, enumerable: true, writable: true });
  if (rest.length > 0) place(target[key] as Record<string, unknown>, rest, value);
  else target[key] = value;
}

export function valueAt(values: unknown, path: readonly string[]): unknown {
  return path.reduce((part, key) => (isObject(part) ? own(part, key) : undefined), values);
}
