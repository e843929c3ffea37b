// All that comes from a server is shown as text, or as media that cannot run.
import type { JSX } from 'preact';
import { formatBytes } from '../../../base/bytes.js';
import { isObject, type JsonObject } from '../../../base/json.js';

/** Laying out more would freeze the page. The log can still copy or save all of it. */
const MOST_SHOWN = 200_000;
const MOST_COLOURED = 30_000;

export function Text({ text }: { text: string }): JSX.Element {
  return (
    <pre>
      {text.slice(0, MOST_SHOWN)}
      {text.length > MOST_SHOWN && <em>… and {(text.length - MOST_SHOWN).toLocaleString('en')} more characters</em>}
    </pre>
  );
}

export function Json({ value }: { value: unknown }): JSX.Element {
  const text = JSON.stringify(value, null, 2) ?? '';
  if (text.length > MOST_COLOURED) return <Text text={text} />;
  const parts = text.split(/("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/);
  const kindOf = (token: string): string => (token.endsWith(':') ? 'key' : token.startsWith('"') ? 'string' : 'number');
  return <pre>{parts.map((part, at) => (at % 2 ? <span class={kindOf(part)}>{part}</span> : part))}</pre>;
}

export function WebLink({ url }: { url: string }): JSX.Element {
  return /^https?:\/\//i.test(url) ? (
    <a href={url} target="_blank" rel="noreferrer">
      {url}
    </a>
  ) : (
    <code>{url}</code>
  );
}

/** A content block, or a resource's contents. */
export function Block({ block, label }: { block: object; label?: string }): JSX.Element {
  const outer = block as JsonObject;
  const {
    text,
    data,
    blob,
    uri,
    mimeType = '',
  } = (isObject(outer.resource) ? outer.resource : outer) as Record<string, string | undefined>;
  const bytes = data ?? blob;
  const caption = [label ?? outer.type, uri, mimeType, bytes && formatBytes(Math.floor(bytes.length * 0.75))]
    .filter(Boolean)
    .join(' · ');
  const source = `data:${mimeType.replace(/[^\w/+.-].*/s, '')};base64,${bytes}`;
  return (
    <figure>
      <figcaption>{caption}</figcaption>
      {text !== undefined && <Text text={String(text)} />}
      {bytes && mimeType.startsWith('image/') && <img src={source} alt={caption} />}
      {/* biome-ignore lint/a11y/useMediaCaption: the protocol carries none */}
      {bytes && mimeType.startsWith('audio/') && <audio src={source} controls />}
      {text === undefined && bytes === undefined && <Json value={block} />}
    </figure>
  );
}
