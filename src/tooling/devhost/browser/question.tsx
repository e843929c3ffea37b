import type { SamplingMessage } from '@modelcontextprotocol/client';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isObject, type JsonObject } from '../../../base/json.js';
import type { JsonSchema } from '../../../schema/json-schema.js';
import type { Question } from '../wire.js';
import { Block, WebLink } from './blocks.js';
import { send } from './connection.js';
import { Fields } from './fields.js';

interface Kind {
  title: string;
  schema(params: JsonObject): JsonSchema;
  answer(values: JsonObject, params: JsonObject): JsonObject;
  /** Each button that says no, with its result. One without a result makes the request fail. */
  refusals: Record<string, JsonObject | undefined>;
}

const oneText = (name: string, description: string) => (): JsonSchema => ({
  properties: { [name]: { type: 'string', description } },
});

const KINDS: Record<Question['method'], Kind> = {
  'elicitation/create': {
    title: 'The server asks the person',
    schema: ({ requestedSchema = {} }) => requestedSchema as JsonSchema,
    answer: (content, { mode }) => (mode === 'url' ? { action: 'accept' } : { action: 'accept', content }),
    refusals: { Decline: { action: 'decline' }, Dismiss: { action: 'cancel' } },
  },
  'sampling/createMessage': {
    title: 'The server asks the model',
    schema: oneText('reply', 'What the model would say.'),
    answer: ({ reply = '' }) => ({ role: 'assistant', model: 'person', content: { type: 'text', text: reply } }),
    refusals: { Decline: undefined },
  },
  'roots/list': {
    title: 'The server asks which folders are open',
    schema: oneText('folders', 'file:// URIs, with spaces between them.'),
    answer: ({ folders = '' }) => ({ roots: (String(folders).match(/\S+/g) ?? []).map((uri) => ({ uri })) }),
    refusals: { Decline: undefined },
  },
};

export function QuestionForm({ question: { id, method, params } }: { question: Question }): JSX.Element {
  const { title, answer, refusals, schema: schemaOf } = KINDS[method];
  const schema = schemaOf(params);
  const defaults = Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
    isObject(field) && field.default !== undefined ? [[name, field.default]] : [],
  );
  const [values, setValues] = useState<JsonObject>(Object.fromEntries(defaults));
  const reply = (result?: JsonObject): void => send({ type: 'answer', id, result });
  const message = params.message ?? params.systemPrompt;
  return (
    <form
      class="question stack"
      aria-label="Question"
      onSubmit={(event) => {
        event.preventDefault();
        reply(answer(values, params));
      }}
    >
      <h2>{title}</h2>
      {typeof message === 'string' && <p class="prose">{message}</p>}
      {typeof params.url === 'string' && <WebLink url={params.url} />}
      {((params.messages ?? []) as SamplingMessage[]).flatMap(({ role, content }) =>
        [content].flat().map((block) => <Block key={block} label={role} block={block} />),
      )}
      <Fields schema={schema} values={values} onChange={setValues} />
      <div class="row">
        <button type="submit" class="primary">
          Accept
        </button>
        {Object.entries(refusals).map(([word, result]) => (
          <button key={word} type="button" onClick={() => reply(result)}>
            {word}
          </button>
        ))}
      </div>
    </form>
  );
}
