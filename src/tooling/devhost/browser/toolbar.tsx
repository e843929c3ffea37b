import type { Signal } from '@preact/signals';
import type { JSX } from 'preact';
import { REVISION_NAMES } from '../../../protocol/revisions.js';
import { send, status } from './connection.js';
import { settings } from './settings.js';

const WIDTHS = { 'Any width': 0, '720 px': 720, '480 px': 480, '320 px': 320 };

function Switch({ on, label, why }: { on: Signal<boolean>; label: string; why: string }): JSX.Element {
  return (
    <label title={why}>
      <input
        type="checkbox"
        checked={on.value}
        onChange={() => {
          on.value = !on.value;
        }}
      />{' '}
      {label}
    </label>
  );
}

export function Toolbar(): JSX.Element {
  const { state, target, server, protocol, pinned, endpoint } = status.value;
  const { theme, width, dropMeta, lenient } = settings;
  return (
    <header class="bar">
      <h1>tsugite</h1>
      <span class="dot" role="img" aria-label={state} data-state={state} />
      <span class="grow target" title={target}>
        <b>{server?.name}</b> {server?.version}{' '}
        <small>
          {target}
          {endpoint && ` · ${endpoint}`}
        </small>
      </span>
      {state !== 'saved' && (
        <>
          <Switch on={dropMeta} label="Drop _meta" why="As ChatGPT and Goose do with results" />
          <Switch
            on={lenient}
            label="Lenient sandbox"
            why="Lets an app use eval, forms, dialogs and an origin of its own, which strict hosts refuse"
          />
          <select
            aria-label="Width of apps"
            onChange={({ currentTarget }) => {
              width.value = Number(currentTarget.value);
            }}
          >
            {Object.entries(WIDTHS).map(([label, pixels]) => (
              <option key={label} value={pixels}>
                {label}
              </option>
            ))}
          </select>
          <select
            aria-label="Protocol revision"
            value={pinned ?? ''}
            onChange={({ currentTarget }) => send({ type: 'restart', protocol: currentTarget.value || undefined })}
          >
            <option value="">Newest{!pinned && protocol && ` (${protocol})`}</option>
            {REVISION_NAMES.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
          <button type="button" onClick={() => send({ type: 'restart', protocol: pinned })}>
            Restart
          </button>
        </>
      )}
      <button
        type="button"
        onClick={() => {
          theme.value = theme.value === 'dark' ? 'light' : 'dark';
        }}
      >
        {theme.value === 'dark' ? 'Light' : 'Dark'}
      </button>
    </header>
  );
}
