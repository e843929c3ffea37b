import type { ContentBlock } from '@modelcontextprotocol/client';
import { downgradeBlock } from '../protocol/downgrade.js';
import { ToolError } from '../protocol/errors.js';
import { andThen, type Eventually } from '../protocol/eventually.js';
import { isObject, type JsonObject, toJson } from '../protocol/json.js';
import type { Revision } from '../protocol/revisions.js';
import type { CompiledSchema } from '../schema/schema.js';
import { CombinedResult, isBlock, isMadeBlock, toBlock } from './content.js';

/** A tool's result as the newest revision defines it. */
export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: JsonObject;
};

const WIRE_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType']);

export function errorResult(text: string): ToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

/** Turns whatever a handler returned into a result. */
export function toToolResult(value: unknown): ToolResult {
  if (typeof value === 'string') return completeForHosts({ content: [{ type: 'text', text: value }] });
  if (value === undefined) return { content: [] };
  const explicit = typeof value === 'object' && value !== null ? explicitResult(value) : undefined;
  return explicit ? completeForHosts(explicit) : dataResult(toJson(value, 'result'), false);
}

/** The same for a tool with an `output` schema: what is sent is the value that the schema parsed. */
export function toCheckedResult(value: unknown, output: CompiledSchema, tool: string): Eventually<ToolResult> {
  const combined = value instanceof CombinedResult;
  const explicit = typeof value === 'object' && value !== null ? explicitResult(value) : undefined;
  if (explicit?.isError) return completeForHosts(explicit);
  // An output that has a `content` field of its own can look like a wire result.
  const wire = explicit && !combined && explicit.structuredContent !== undefined ? explicit : undefined;
  let data = combined ? value.parts.data : wire ? (value as ToolResult).structuredContent : value;
  if (wire && !output.isObject && isObject(data) && 'result' in data) data = data.result;
  return andThen(output.check(data), (checked) => {
    if (checked.issues) {
      throw new ToolError(
        `The tool "${tool}" ran, but its result does not match its output schema:\n- ${checked.lines.join('\n- ')}`,
      );
    }
    const sent = dataResult(toJson(checked.value, 'result'), !output.isObject);
    if (wire)
      return {
        ...wire,
        content: wire.content.length ? wire.content : sent.content,
        structuredContent: sent.structuredContent,
      };
    return combined ? combine(value, sent) : sent;
  });
}

function dataResult(data: unknown, wrap: boolean): ToolResult {
  return {
    content: [{ type: 'text', text: typeof data === 'string' ? data : (JSON.stringify(data) ?? '') }],
    structuredContent: wrap || !isObject(data) ? { result: data } : data,
  };
}

/** The result of a value that spells out its own content, or `undefined` for plain data. */
function explicitResult(value: object): ToolResult | undefined {
  if (Array.isArray(value)) {
    const blocks = value.every((part) => typeof part === 'string' || isMadeBlock(part)) && value.some(isMadeBlock);
    return blocks ? { content: value.map(toBlock) } : undefined;
  }
  if (value instanceof CombinedResult) {
    const { data } = value.parts;
    return combine(value, data === undefined ? { content: [] } : dataResult(toJson(data, 'result'), false));
  }
  if (isMadeBlock(value)) return { content: [value] };
  const { content } = value as JsonObject;
  const exact =
    Array.isArray(content) && content.every(isBlock) && Object.keys(value).every((key) => WIRE_KEYS.has(key));
  if (!exact) return undefined;
  const { resultType: _, ...wire } = toJson(value, 'result') as ToolResult & { resultType?: string };
  return wire;
}

function combine({ parts: { text, content = [], meta } }: CombinedResult, data: ToolResult): ToolResult {
  return {
    content: [...(text === undefined ? [] : [toBlock(text)]), ...data.content, ...content.map(toBlock)],
    structuredContent: data.structuredContent,
    _meta: toJson(meta, 'meta') as JsonObject | undefined,
  };
}

/** Makes the text and the structured half of a result each usable alone, since hosts show one or the other. */
function completeForHosts(sent: ToolResult): ToolResult {
  const { content, structuredContent } = sent;
  if (structuredContent === undefined) {
    const first = content[0];
    if (sent.isError || first?.type !== 'text' || !isJsonButNoObject(first.text)) return sent;
    // Gemini CLI would take this text for `structuredContent`, and then refuse it for not being an object.
    return { ...sent, structuredContent: { result: textOf(sent) } };
  }
  const data = dataResult(structuredContent, false);
  return {
    ...sent,
    content: content.some((block) => block.type === 'text') ? content : [...data.content, ...content],
    structuredContent: sent.isError ? undefined : data.structuredContent,
  };
}

export function textOf({ content }: Pick<ToolResult, 'content'>): string {
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
}

/** Rules out most text by its ends, because a failed parse costs more than a whole call. */
const JSON_START = /^\s*(?:[["]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

function isJsonButNoObject(text: string): boolean {
  if (!JSON_START.test(text) || !/[\]"\del]/.test(text.trimEnd().slice(-1))) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The result with only what the revision defines. */
export function downgradeResult(sent: ToolResult, revision: Revision): ToolResult {
  if (revision.icons) return sent;
  const content = sent.content.map((block) => downgradeBlock(block, revision));
  return revision.structured ? { ...sent, content } : { ...sent, content, structuredContent: undefined };
}
