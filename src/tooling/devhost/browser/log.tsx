import { computed, signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { DIRECTIONS, decodeRecord, type Sender, sentText, type WireRecord } from '../../../transport/wirelog/record.js';
import { Json, Text } from './blocks.js';
import { clearLog, type Entry, entries } from './entries.js';

/** As in the style sheet. Only the rows in sight exist. */
const ROW_HEIGHT = 24;
const SPARE_ROWS = 10;

const SOURCES: Record<string, Sender[] | undefined> = {
  Everything: undefined,
  'Client and server': ['client', 'server'],
  'App and host': ['app', 'host'],
  stderr: ['stderr'],
};

const search = signal('');
const source = signal('Everything');
const errorsOnly = signal(false);
const selected = signal<Entry | undefined>(undefined);

const visible = computed(() => {
  const senders = SOURCES[source.value];
  const onlyFailed = errorsOnly.value;
  const pattern = search.value ? new RegExp(search.value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i') : undefined;
  if (!senders && !onlyFailed && !pattern) return entries.value;
  return entries.value.filter(
    ({ from, failed, line, title }) =>
      (!senders || senders.includes(from)) &&
      (!onlyFailed || failed) &&
      (!pattern || pattern.test(title) || pattern.test(line)),
  );
});

const clock = new Intl.DateTimeFormat('en-GB', {
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

const asLog = (): string => visible.value.map(({ line }) => `${line}\n`).join('');

function save(): void {
  const href = URL.createObjectURL(new Blob([asLog()]));
  Object.assign(document.createElement('a'), { href, download: 'wire.jsonl' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Log(): JSX.Element {
  const [shown, all] = [visible.value.length, entries.value.length].map((count) => count.toLocaleString('en'));
  return (
    <section class="log" aria-label="Log">
      <div class="bar">
        <h2>
          Log <small role="status">{shown === all ? all : `${shown} of ${all}`}</small>
        </h2>
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter the log"
          onInput={({ currentTarget }) => {
            search.value = currentTarget.value;
          }}
        />
        <select
          aria-label="Whose messages"
          onChange={({ currentTarget }) => {
            source.value = currentTarget.value;
          }}
        >
          {Object.keys(SOURCES).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <label class="grow">
          <input
            type="checkbox"
            onChange={({ currentTarget }) => {
              errorsOnly.value = currentTarget.checked;
            }}
          />{' '}
          Errors only
        </label>
        <button type="button" onClick={() => navigator.clipboard.writeText(asLog())}>
          Copy all
        </button>
        <button type="button" onClick={save}>
          Save
        </button>
        <button
          type="button"
          onClick={() => {
            selected.value = undefined;
            clearLog();
          }}
        >
          Clear
        </button>
      </div>
      <div class="panes">
        <Rows />
        {selected.value && <Details entry={selected.value} />}
      </div>
    </section>
  );
}

function Rows(): JSX.Element {
  const rows = visible.value;
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    if (!box.current) return;
    if (following.current && !selected.peek()) box.current.scrollTop = box.current.scrollHeight;
    setTop(box.current.scrollTop);
  }, [rows]);
  const onScroll = ({
    currentTarget: { scrollTop, scrollHeight, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => {
    following.current = scrollHeight - scrollTop - clientHeight < ROW_HEIGHT;
    setTop(scrollTop);
  };
  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const chosen = selected.value;
  return (
    <div class="rows" ref={box} onScroll={onScroll}>
      <div
        style={{
          height: `${rows.length * ROW_HEIGHT}px`,
          paddingTop: `${Math.min(first, rows.length) * ROW_HEIGHT}px`,
        }}
      >
        {rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS).map((entry) => (
          <button
            key={entry}
            type="button"
            data-from={entry.from}
            data-failed={entry.failed || undefined}
            aria-current={entry === chosen || entry === chosen?.partner}
            onClick={() => {
              selected.value = entry === chosen ? undefined : entry;
            }}
          >
            <time>{Number.isNaN(Date.parse(entry.time)) ? '' : clock.format(new Date(entry.time))}</time>
            <span class="direction">{DIRECTIONS[entry.from].replace('->', '→')}</span>
            <span class="gist">
              {entry.title && <b>{entry.title} </b>}
              {entry.preview}
            </span>
            <span>{entry.isReply && `${entry.ms} ms`}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

function Details({ entry }: { entry: Entry }): JSX.Element {
  const pair = entry.isReply ? [entry.partner, entry] : [entry, entry.partner];
  return (
    <section class="details stack" aria-label="Message">
      {pair.map((one) => {
        if (!one) return undefined;
        const record = decodeRecord(one.line) as WireRecord;
        return (
          <figure key={one}>
            <figcaption class="row">
              <span class="grow">
                {DIRECTIONS[one.from].replace('->', '→')}
                {one.isReply && ` · ${one.ms} ms`}
              </span>
              <button type="button" onClick={() => navigator.clipboard.writeText(sentText(one.line, record))}>
                Copy
              </button>
            </figcaption>
            {record.text === undefined ? <Json value={record.message} /> : <Text text={String(record.text)} />}
          </figure>
        );
      })}
    </section>
  );
}
