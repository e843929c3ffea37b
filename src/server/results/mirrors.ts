import { isObject, isSameJson, type JsonObject } from '../../base/json.js';
import { parse } from '../../protocol/jsonrpc.js';
import type { ToolResult } from '../contract/content.js';

/**
 * Has a text that was a copy of the structured content follow a change to that, or a redacted field would still be
 * sent. The blocks are middleware's own, and are changed in place, so that a cache that has kept them is right too.
 */
export function keepTextInStep(sent: ToolResult, before: JsonObject): ToolResult {
  const [old, now] = [before.structuredContent, sent.structuredContent];
  if (old === undefined || now === undefined || isSameJson(old, now)) return sent;
  const texts = new Set((before as ToolResult).content.map((block) => block.type === 'text' && block.text));
  const content = sent.content.map((block) => {
    if (block.type !== 'text' || !texts.has(block.text)) return block;
    const written = parse(block.text);
    const inner = unwrapped(old);
    const isOfInner = inner !== old && (block.text === inner || isCopy(written, inner));
    if (!isOfInner && !isCopy(written, old)) return block;
    const data = isOfInner ? unwrapped(now) : now;
    const text = typeof data === 'string' ? data : JSON.stringify(data);
    return Reflect.set(block, 'text', text) ? block : { ...block, text };
  });
  return { ...sent, content };
}

/** What is no object travels as `{ result }`, and its text has no such wrapping. */
export function unwrapped(data: unknown): unknown {
  return isObject(data) && Object.keys(data).length === 1 && 'result' in data ? data.result : data;
}

/** By shape, since a handler's own object may have changed since the text was written. */
function isCopy(written: unknown, data: unknown): boolean {
  if (Array.isArray(data)) return Array.isArray(written);
  if (!isObject(data) || !isObject(written) || written instanceof Error) return written === data;
  return Object.keys(written).some((key) => key in data);
}
