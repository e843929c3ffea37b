import type {
  AudioContent,
  ContentBlock,
  EmbeddedResource,
  ImageContent,
  ResourceLink,
} from '@modelcontextprotocol/client';
import { fromUint8Array, isValid } from 'js-base64';
import { processWide, recogniseInAnyCopy } from '../../base/copies.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { checkOptions } from '../../base/options.js';

/** A tool's result as the newest revision defines it. */
export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: JsonObject;
};

type Extras = Pick<ImageContent, 'annotations' | '_meta'>;

/** Bytes, or their base64. */
export type Binary = Uint8Array | ArrayBuffer | string;

/** The blocks that these helpers made. Data that merely looks like a block stays data. */
const made = processWide('blocks', () => new WeakSet<object>());

function block<T extends ContentBlock>(content: T): T {
  made.add(content);
  return content;
}

export function isMadeBlock(value: unknown): value is ContentBlock {
  return made.has(value as object);
}

export function isBytes(value: unknown): value is Uint8Array | ArrayBuffer {
  return value instanceof Uint8Array || value instanceof ArrayBuffer;
}

function media<T extends 'image' | 'audio'>(type: T, data: Binary, mimeType: string, extras?: Extras) {
  if (typeof mimeType !== 'string' || !(isBytes(data) || (typeof data === 'string' && isValid(data)))) {
    throw new TypeError(`${type}() takes bytes or base64, then a MIME type. Read a file or fetch a URL first.`);
  }
  return { type, data: isBytes(data) ? fromUint8Array(new Uint8Array(data)) : data, mimeType, ...extras };
}

/** An image for the model to look at. */
export function image(data: Binary, mimeType: string, extras?: Extras): ImageContent {
  return block(media('image', data, mimeType, extras));
}

/** A sound for the model to hear. */
export function audio(data: Binary, mimeType: string, extras?: Extras): AudioContent {
  return block(media('audio', data, mimeType, extras));
}

/** A pointer to a resource, which the host reads if it wants to. */
export function link(uri: string, details?: Partial<Omit<ResourceLink, 'type' | 'uri'>>): ResourceLink {
  return block({ type: 'resource_link', uri, name: uri, ...details });
}

/** A resource with its text or bytes included. */
export function embed(
  uri: string,
  body: string | Uint8Array | ArrayBuffer,
  { mimeType, ...extras }: Extras & { mimeType?: string } = {},
): EmbeddedResource {
  const resource = isBytes(body)
    ? { uri, mimeType: mimeType ?? 'application/octet-stream', blob: fromUint8Array(new Uint8Array(body)) }
    : { uri, mimeType: mimeType ?? 'text/plain', text: body };
  return block({ type: 'resource', resource, ...extras });
}

export interface ResultParts<Data> {
  /** A summary of `data`, or the whole answer if there is none. Some hosts show the model only `data`. */
  text?: string;
  /** Sent as `structuredContent`, with a copy as JSON text. */
  data?: Data;
  content?: (string | ContentBlock)[];
  /** Sent as `_meta`, which the model does not see. */
  meta?: Record<string, unknown>;
}

/** What `result()` gives. */
export class CombinedResult<Data = unknown> {
  constructor(readonly parts: ResultParts<Data>) {}
}

recogniseInAnyCopy(CombinedResult, 'CombinedResult');

/** A tool's answer made of several parts. */
export function result<Data = undefined>(parts: ResultParts<Data>): CombinedResult<Data> {
  checkOptions(parts, ['text', 'data', 'content', 'meta'], 'result()');
  return new CombinedResult(parts);
}

const STRING_FIELDS: Record<string, readonly string[]> = {
  text: ['text'],
  image: ['data', 'mimeType'],
  audio: ['data', 'mimeType'],
  resource_link: ['uri', 'name'],
};

export function isResourceContents(value: unknown): boolean {
  return isObject(value) && typeof value.uri === 'string' && typeof (value.text ?? value.blob) === 'string';
}

/** Whether a value has the shape of a content block on the wire. */
export function isBlock(value: unknown): value is ContentBlock {
  if (!isObject(value) || typeof value.type !== 'string') return false;
  if (value.type === 'resource') return isResourceContents(value.resource);
  return (
    Object.hasOwn(STRING_FIELDS, value.type) &&
    !STRING_FIELDS[value.type]?.some((field) => typeof value[field] !== 'string')
  );
}

export function toBlock(part: unknown): ContentBlock {
  if (typeof part === 'string') return { type: 'text', text: part };
  if (isBlock(part)) return part;
  throw new TypeError('Content must be a string, or a block from image(), audio(), link() or embed().');
}
