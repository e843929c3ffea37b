import type { JSX } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../base/errors.js';
import { isObject, type JsonObject, own } from '../../../base/json.js';
import { choicesOf, type JsonSchema, typesOf, withoutNull } from '../../../schema/json-schema.js';
import type { Item } from './items.js';

interface FieldsProps {
  schema: JsonSchema;
  values: JsonObject;
  onChange(values: JsonObject): void;
  complete?: Item['complete'];
}

/** A control for each property. Nothing is validated here, so that the server's own errors can be tried. */
export function Fields({ schema, values, onChange, complete }: FieldsProps): JSX.Element {
  const required = Array.isArray(schema.required) ? schema.required : [];
  return (
    <>
      {Object.entries(schema.properties ?? {}).map(([name, property]) => (
        <Field
          key={name}
          name={name}
          schema={withoutNull(property)}
          required={required.includes(name)}
          value={own(values, name)}
          onChange={(value) =>
            onChange(
              Object.fromEntries(Object.entries({ ...values, [name]: value }).filter(([, one]) => one !== undefined)),
            )
          }
          suggest={complete && ((typed) => complete(name, typed, values))}
        />
      ))}
    </>
  );
}

interface FieldProps {
  name: string;
  schema: JsonSchema;
  required: boolean;
  value: unknown;
  onChange(value: unknown): void;
  suggest?(typed: string): Promise<string[]>;
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

function Field(props: FieldProps): JSX.Element {
  const { name, schema, required, value, onChange } = props;
  const id = useId();
  const types = typesOf(schema).filter((one) => one !== 'null');
  const type = types.length === 1 ? types[0] : undefined;
  const choices = type === 'boolean' ? [true, false] : choicesOf(schema);
  const several = type === 'array' ? choicesOf(withoutNull(schema.items as JsonSchema)) : [];
  const heading = (
    <>
      {schema.title ?? name} <small>{[types.join(' | '), required && 'required'].filter(Boolean).join(', ')}</small>
    </>
  );
  const hint = schema.description && <small>{schema.description}</small>;
  if (type === 'object' && Object.keys(schema.properties ?? {}).length > 0) {
    return (
      <fieldset>
        <legend>{heading}</legend>
        <Fields
          schema={schema}
          values={isObject(value) ? value : {}}
          onChange={(inner) => onChange(required || Object.keys(inner).length > 0 ? inner : undefined)}
        />
        {hint}
      </fieldset>
    );
  }
  if (several.length > 0) {
    const picked: unknown[] = Array.isArray(value) ? value : [];
    return (
      <fieldset>
        <legend>{heading}</legend>
        {several.map((choice) => (
          <label key={asText(choice)}>
            <input
              type="checkbox"
              checked={picked.includes(choice)}
              onChange={() => onChange(several.filter((one) => picked.includes(one) !== (one === choice)))}
            />{' '}
            {asText(choice)}
          </label>
        ))}
        {hint}
      </fieldset>
    );
  }
  return (
    <div class="field">
      <label for={id}>{heading}</label>
      {choices.length > 0 ? (
        <select
          id={id}
          value={choices.indexOf(value)}
          onChange={({ currentTarget }) => onChange(choices[Number(currentTarget.value)])}
        >
          <option value={-1}>{schema.default === undefined ? '' : `(default: ${asText(schema.default)})`}</option>
          {choices.map((choice, at) => (
            <option key={asText(choice)} value={at}>
              {asText(choice)}
            </option>
          ))}
        </select>
      ) : type === 'string' || type === 'number' || type === 'integer' ? (
        <TextInput {...props} id={id} numeric={type !== 'string'} />
      ) : (
        <JsonInput
          id={id}
          value={value}
          onChange={onChange}
          placeholder={asText(schema.default) || (type === 'array' ? '[ … ] as JSON' : 'JSON')}
        />
      )}
      {hint}
    </div>
  );
}

function TextInput({
  id,
  schema,
  value,
  onChange,
  suggest,
  numeric,
}: FieldProps & { id: string; numeric: boolean }): JSX.Element {
  const [text, setText] = useState(asText(value));
  const [options, setOptions] = useState<string[]>([]);
  const asked = useRef('');
  const offer = (typed: string): void => {
    asked.current = typed;
    void suggest?.(typed).then((found) => asked.current === typed && setOptions(found));
  };
  const onInput = ({ currentTarget: { value: typed } }: { currentTarget: { value: string } }): void => {
    setText(typed);
    offer(typed);
    onChange(
      typed === ''
        ? undefined
        : numeric && /^\s*-?\.?\d[\d.eE+-]*\s*$/.test(typed) && Number.isFinite(Number(typed))
          ? Number(typed)
          : typed,
    );
  };
  const shared = { id, value: text, onInput, placeholder: asText(schema.default ?? schema.format), spellcheck: false };
  // A one-line input would drop the line breaks of pasted text.
  if (!numeric && !suggest) return <textarea rows={1} {...shared} onKeyDown={submitOnEnter} />;
  return (
    <>
      <input {...shared} list={suggest && `${id}-options`} autocomplete="off" onFocus={() => offer(text)} />
      <datalist id={`${id}-options`}>
        {options.map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </>
  );
}

function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}

/** While its text is not JSON, or with `objectOnly` not an object, its form cannot be sent. */
export function JsonInput({
  value,
  onChange,
  objectOnly,
  ...rest
}: {
  id?: string;
  'aria-label'?: string;
  placeholder?: string;
  objectOnly?: boolean;
  value: unknown;
  onChange(value: unknown): void;
}): JSX.Element {
  const [text, setText] = useState(JSON.stringify(value, null, 2) ?? '');
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLTextAreaElement }): void => {
    setText(input.value);
    try {
      const parsed = input.value.trim() ? JSON.parse(input.value.trim()) : undefined;
      if (objectOnly && !isObject(parsed ?? {})) throw new Error('it must be an object');
      onChange(parsed);
      input.setCustomValidity('');
    } catch (error) {
      input.setCustomValidity(`This is not valid: ${messageOf(error)}`);
    }
  };
  return <textarea class="code" spellcheck={false} value={text} onInput={onInput} {...rest} />;
}
