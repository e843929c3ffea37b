import type { ContentBlock, PromptMessage } from '@modelcontextprotocol/client';
import type { JSX } from 'preact';
import type { JsonObject } from '../../../base/json.js';
import { AppFrame } from './app-frame.js';
import { Block, Json, WebLink } from './blocks.js';
import { type Call, history, run, shown } from './calls.js';
import { questions, status } from './connection.js';
import { items } from './items.js';
import { QuestionForm } from './question.js';
import { settings } from './settings.js';
import { appUriOf } from './sidebar.js';

export function Stage(): JSX.Element {
  const { problem, state, instructions } = status.value;
  const call = shown.value;
  return (
    <main>
      <History />
      {state === 'failed' && (
        <pre class="problem" role="alert">
          {problem}
        </pre>
      )}
      {questions.value.length > 0 && (
        <div class="questions">
          {questions.value.map((question) => (
            <QuestionForm key={question.id} question={question} />
          ))}
        </div>
      )}
      {call ? (
        <div class="halves" key={call.id}>
          <ForModel call={call} />
          <ForPerson call={call} />
        </div>
      ) : (
        <div class="welcome stack">
          <p>You stand in for the model. Pick something on the left, and call it.</p>
          {instructions && <Block label="The server's instructions" block={{ text: instructions }} />}
        </div>
      )}
    </main>
  );
}

function stateOf({ outcome: { value } }: Call): string {
  return !value ? 'running' : value.error || value.result?.isError ? 'failed' : 'ready';
}

function History(): JSX.Element | null {
  const call = shown.value;
  if (!call) return null;
  const progress = call.progress.value;
  const outcome = call.outcome.value;
  return (
    <div class="bar">
      <nav class="history" aria-label="History">
        {history.value.map((one) => (
          <button
            key={one.id}
            type="button"
            title={JSON.stringify(one.values).slice(0, 500)}
            aria-current={one === call}
            onClick={() => {
              shown.value = one;
            }}
          >
            <span class="dot" data-state={stateOf(one)} /> {one.item.name}
          </button>
        ))}
      </nav>
      {outcome ? (
        <>
          <small>
            {call.generation === status.value.generation ? '' : 'before the restart · '}
            {outcome.ms} ms
          </small>
          <button type="button" onClick={() => run(call.item, call.values)}>
            Run again
          </button>
        </>
      ) : (
        <>
          <small>{progress?.message}</small>
          <progress
            key={Boolean(progress?.total)}
            aria-label="Progress"
            {...(progress?.total && { value: progress.progress, max: progress.total })}
          />
          <button type="button" onClick={call.cancel}>
            Cancel
          </button>
        </>
      )}
    </div>
  );
}

/** The parts of any result that are meant for one audience. */
function blocksFor(
  audience: 'user' | 'assistant',
  { content = [], contents = [], messages = [] }: JsonObject = {},
): JSX.Element[] {
  const parts: { content: ContentBlock; role?: string }[] = [
    ...([content, contents].flat() as ContentBlock[]).map((block) => ({ content: block })),
    ...(messages as PromptMessage[]),
  ];
  return parts
    .filter((part) => part.content.annotations?.audience?.includes(audience) !== false)
    .map((part) => <Block key={part.content} label={part.role} block={part.content} />);
}

function ForModel({ call }: { call: Call }): JSX.Element {
  const { result, error } = call.outcome.value ?? {};
  const blocks = blocksFor('assistant', result);
  const labels: Record<string, string> = { context: 'context from the app', message: 'chat message from the app' };
  return (
    <section aria-label="What the model reads" class="stack">
      <h2>What the model reads {result?.isError === true && <span class="tag bad">error</span>}</h2>
      {error && (
        <p class="problem" role="alert">
          {error.code === undefined ? '' : `${error.code}: `}
          {error.message}
        </p>
      )}
      {error?.data !== undefined && <Json value={error.data} />}
      {blocks}
      {result?.structuredContent !== undefined ? (
        <figure>
          <figcaption>structuredContent</figcaption>
          <Json value={result.structuredContent} />
        </figure>
      ) : (
        result && blocks.length === 0 && <p class="empty">The result is empty.</p>
      )}
      {call.said.value.map(
        (said) => labels[said.kind] && <Block key={said} label={labels[said.kind]} block={{ text: said.text }} />,
      )}
    </section>
  );
}

function ForPerson({ call }: { call: Call }): JSX.Element {
  const { state, generation } = status.value;
  const uri = appUriOf(items.value.find(({ key }) => key === call.item.key) ?? call.item);
  return (
    <section aria-label="What the person sees" class="stack">
      <h2>What the person sees</h2>
      {call.said.value.map((said) =>
        said.kind === 'link' ? (
          <p key={said} class="offer">
            The app asks to open <WebLink url={said.text} />
          </p>
        ) : (
          said.href && (
            <p key={said} class="offer">
              The app offers{' '}
              <a href={said.href} download={said.text}>
                {said.text}
              </a>
            </p>
          )
        ),
      )}
      {uri
        ? state === 'ready' && (
            <AppFrame
              key={[generation, settings.dropMeta.value, settings.lenient.value].join()}
              call={call}
              uri={uri}
            />
          )
        : blocksFor('user', call.outcome.value?.result)}
    </section>
  );
}
