import { getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';
import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { JsonObject } from '../../../base/json.js';
import { run } from './calls.js';
import { status } from './connection.js';
import { Fields, JsonInput } from './fields.js';
import { chosen, chosenKey, drafts, type Item, items } from './items.js';

/** More than anyone scrolls through. The search finds the rest. */
const MOST_LISTED = 2000;

const HINTS = { readOnlyHint: 'read-only', destructiveHint: 'destructive', idempotentHint: 'idempotent' } as const;

export function appUriOf({ tool }: Item): string | undefined {
  try {
    return tool && getToolUiResourceUri(tool);
  } catch {
    return undefined;
  }
}

export function Sidebar(): JSX.Element {
  const item = chosen.value;
  return (
    <aside>
      <Catalogue />
      {item && <ItemForm key={item.key} item={item} />}
    </aside>
  );
}

function Catalogue(): JSX.Element {
  const search = useSignal('');
  const words = search.value.toLowerCase().split(/\s+/);
  const found = items.value.filter(({ name, description }) =>
    words.every((word) => `${name} ${description ?? ''}`.toLowerCase().includes(word)),
  );
  const groups = [...Map.groupBy(found, ({ group }) => group)];
  return (
    <>
      <input
        type="search"
        placeholder="Search"
        aria-label="Search tools, resources and prompts"
        onInput={({ currentTarget }) => {
          search.value = currentTarget.value;
        }}
      />
      <nav aria-label="What the server offers">
        {groups.map(([group, members]) => (
          <div key={group}>
            <h2>
              {group} <small>{members.length}</small>
            </h2>
            {members.slice(0, MOST_LISTED).map((item) => (
              <button
                key={item.key}
                type="button"
                title={item.name}
                aria-current={item === chosen.value}
                onClick={() => {
                  chosenKey.value = item.key;
                }}
              >
                <span>{item.name}</span>
                {appUriOf(item) && <span class="tag">app</span>}
              </button>
            ))}
            {members.length > MOST_LISTED && <p class="empty">Search to find the rest.</p>}
          </div>
        ))}
        {groups.length === 0 && status.value.lists && (
          <p class="empty">{items.value.length > 0 ? 'Nothing matches.' : 'The server offers nothing.'}</p>
        )}
      </nav>
    </>
  );
}

function ItemForm({ item }: { item: Item }): JSX.Element {
  const [values, setValues] = useState(drafts.get(item.key) ?? {});
  const [raw, setRaw] = useState(false);
  const change = (next: unknown = {}): void => {
    drafts.set(item.key, next as JsonObject);
    setValues(next as JsonObject);
  };
  return (
    <form
      class="stack"
      aria-label="Arguments"
      onSubmit={(event) => {
        event.preventDefault();
        run(item, values);
      }}
    >
      <h2>
        {item.name}{' '}
        {Object.entries(HINTS).map(
          ([hint, word]) =>
            item.tool?.annotations?.[hint as keyof typeof HINTS] && (
              <span key={hint} class="tag">
                {word}
              </span>
            ),
        )}
      </h2>
      {item.description && <p class="description">{item.description}</p>}
      {raw ? (
        <JsonInput aria-label="Arguments as JSON" objectOnly value={values} onChange={change} />
      ) : (
        <Fields schema={item.schema} values={values} onChange={change} complete={item.complete} />
      )}
      <div class="row actions">
        <button type="submit" class="primary">
          {item.verb}
        </button>
        {item.group !== 'Resources' && (
          <label>
            <input type="checkbox" checked={raw} onChange={() => setRaw(!raw)} /> Raw JSON
          </label>
        )}
      </div>
    </form>
  );
}
