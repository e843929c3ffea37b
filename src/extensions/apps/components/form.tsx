import type { Child } from 'hono/jsx';
import { checksum } from '../../../base/hash.js';
import { isObject, own } from '../../../base/json.js';
import { compileForm } from '../../../schema/forms.js';
import { branchesOf } from '../../../schema/json-schema.js';
import type { Schema } from '../../../schema/schema.js';
import type { JSX } from '../jsx-runtime.js';
import { Alert, type Attributes, Button, classes, humanize } from './basics.js';
import { type Field, type FormState, fieldsOf, valueAt } from './form-data.js';

interface FormProps extends Attributes, Partial<FormState> {
  schema: Schema;
  /** The route that it posts to. The reply replaces the form. */
  action: string;
  /** The text of its button. */
  submit?: Child;
}

const INPUT_TYPES: Record<string, string> = {
  email: 'email',
  uri: 'url',
  date: 'date',
  'date-time': 'datetime-local',
  password: 'password',
};

/** A text longer than this is given several lines. */
const LONGEST_LINE = 200;

/** A form with a control for each field of a schema. Its children sit beside the button. */
export function Form({
  schema,
  action,
  values,
  errors = {},
  submit = 'Save',
  children,
  class: more,
  value: _,
  ...rest
}: FormProps): JSX.Element {
  const fields = fieldsOf(compileForm(schema, 'The schema of a Form').json);
  const prefix = typeof rest.id === 'string' ? rest.id : `form-${checksum(action)}`;
  const firstWrong = fields.find(({ name }) => own(errors, name));
  const general = Object.entries(errors).filter(([name]) => !fields.some((field) => field.name === name));
  return (
    <form class={classes('t-stack', more)} hx-post={action} hx-swap="outerHTML" hx-sync="drop" {...rest}>
      {general.map(([, message]) => (
        <Alert tone="danger">{message}</Alert>
      ))}
      {fields.map((field, at) => (
        <Control
          field={field}
          id={`${prefix}-${at}`}
          value={valueAt(values, field.path) ?? field.schema.default}
          error={own(errors, field.name)}
          focused={field === firstWrong}
        />
      ))}
      <div class="t-row">
        <Button type="submit" variant="primary">
          {submit}
        </Button>
        {children}
      </div>
    </form>
  );
}

function Control({
  field,
  id,
  value,
  error,
  focused,
}: {
  field: Field;
  id: string;
  value: unknown;
  error?: string;
  focused: boolean;
}): JSX.Element {
  const { name, schema, type, choices, required } = field;
  const hint = [
    schema.description,
    schema.format === 'date-time' && 'In UTC.',
    type === 'array' && choices.length === 0 && 'One on each line.',
  ]
    .filter(Boolean)
    .join(' ');
  const title = schema.title ?? humanize(field.path.join(' '));
  const described = { 'aria-describedby': classes(hint && `${id}-hint`, error && `${id}-error`) || undefined };
  const common = { id, name, autofocus: focused, 'aria-invalid': error ? ('true' as const) : undefined, ...described };
  const notes = [
    hint && <small id={`${id}-hint`}>{hint}</small>,
    error && (
      <small id={`${id}-error`} data-tone="danger">
        {error}
      </small>
    ),
  ];
  const chosen = [value].flat().map(String);
  if (type === 'boolean') {
    return (
      <div class="t-field">
        <label class="t-check">
          <input type="checkbox" checked={value === true} {...common} /> {title}
        </label>
        {notes}
      </div>
    );
  }
  if (type === 'array' && choices.length > 0) {
    return (
      <fieldset class="t-field" {...described}>
        <legend>{title}</legend>
        <div class="t-row">
          {choices.map((choice) => (
            <label class="t-check">
              <input type="checkbox" name={name} value={String(choice)} checked={chosen.includes(String(choice))} />{' '}
              {titleOf(field, choice)}
            </label>
          ))}
        </div>
        {notes}
      </fieldset>
    );
  }
  return (
    <div class="t-field">
      <label for={id}>
        {title}
        {!required && schema.default === undefined && <small> (optional)</small>}
      </label>
      {choices.length > 0 ? (
        <select required={required} {...common}>
          {(schema.default === undefined || value === '') && <option value="">Choose…</option>}
          {choices.map((choice) => (
            <option value={String(choice)} selected={chosen.includes(String(choice))}>
              {titleOf(field, choice)}
            </option>
          ))}
        </select>
      ) : (
        <Input field={field} value={value} {...common} />
      )}
      {notes}
    </div>
  );
}

function Input({
  field: { schema, type, required },
  value,
  ...common
}: Attributes & { field: Field; value: unknown }): JSX.Element {
  const { format, minimum, maximum, maxLength } = schema as {
    format?: string;
    minimum?: number;
    maximum?: number;
    maxLength?: number;
  };
  let text = [value instanceof Date ? value.toJSON() : (value ?? '')].flat().join('\n');
  if (type === 'array' || Number(maxLength) > LONGEST_LINE || text.includes('\n')) {
    return (
      <textarea rows={3} required={required && type !== 'array'} maxlength={maxLength} {...common}>
        {`\n${text}`}
      </textarea>
    );
  }
  if (type === 'number' || type === 'integer') {
    return (
      <input
        type="number"
        value={text}
        min={minimum}
        max={maximum}
        step={type === 'integer' ? 1 : 'any'}
        required={required}
        {...common}
      />
    );
  }
  if (format === 'date-time' && /(?:Z|[+-]\d\d:\d\d)$/.test(text))
    text = (new Date(text).toJSON() ?? '').replace(/(?:(?::00)?\.000)?Z$/, '');
  const inputType = own(INPUT_TYPES, format ?? '') ?? 'text';
  return (
    <input
      type={inputType}
      value={inputType === 'password' ? undefined : text}
      maxlength={maxLength}
      required={required}
      {...common}
    />
  );
}

function titleOf({ schema, type }: Field, choice: unknown): string {
  const branches = branchesOf(type === 'array' && isObject(schema.items) ? schema.items : schema) ?? [];
  const branch = branches.find((one) => typeof one === 'object' && one.const === choice);
  return (typeof branch === 'object' && branch.title) || String(choice);
}
