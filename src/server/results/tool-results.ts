import type { ContentBlock } from '@modelcontextprotocol/client';
import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject, sortedJson } from '../../base/json.js';
import { downgradeBlock } from '../../protocol/downgrade.js';
import { ToolError } from '../../protocol/errors.js';
import { parse } from '../../protocol/jsonrpc.js';
import type { Revision } from '../../protocol/revisions.js';
import { toJson, type Withhold } from '../../protocol/sendable.js';
import type { CompiledSchema } from '../../schema/schema.js';
import { CombinedResult, isBlock, isMadeBlock, type ToolResult, toBlock } from '../contract/content.js';
import { unwrapped } from './mirrors.js';
import { prepared } from './prepared.js';

/** Whom a result is for. */
export interface Reader {
  readonly withhold?: Withhold | undefined;
  readonly revision?: Revision;
}

const DATA_FIELDS = ['content', 'structuredContent'];
const WIRE_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType']);

export function errorResult(text: string): ToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

/** Turns whatever a handler returned into a result. A value that `isDerived` from a result may have further keys. */
export function toToolResult(value: unknown, reader: Reader = {}, isDerived = false): ToolResult {
  if (typeof value === 'string') {
    const content: ContentBlock[] = [{ type: 'text', text: value }];
    return isJsonButNoObject(value) ? { content, structuredContent: { result: value } } : { content };
  }
  if (value === undefined) return { content: [] };
  const { withhold } = reader;
  const explicit = explicitResult(value, withhold, isDerived);
  return explicit ? completeForHosts(explicit) : dataResult(toJson(value, 'result', withhold), false, reader);
}

/** The same for a tool with an `output` schema: what is sent is the value that the schema parsed. */
export function toCheckedResult(
  value: unknown,
  output: CompiledSchema,
  tool: string,
  reader: Reader,
): Eventually<ToolResult> {
  const { withhold } = reader;
  const combined = value instanceof CombinedResult;
  const explicit = combined ? undefined : explicitResult(value, withhold, false);
  if (explicit?.isError) return completeForHosts(explicit);
  const wire = explicit?.structuredContent !== undefined ? explicit : undefined;
  let data = combined ? value.parts.data : wire ? (value as ToolResult).structuredContent : value;
  if (wire && !output.isObject && isObject(data) && 'result' in data) data = data.result;
  const mismatch = (lines: string[]): ToolError =>
    new ToolError(`The tool "${tool}" ran, but its result does not match its output schema:\n- ${lines.join('\n- ')}`);
  // Content would pass for data whose every key the output lacks, unless the output has such a field of its own.
  if (explicit && !wire && output.isObject && !output.json.properties?.content && !output.json.anyOf)
    throw mismatch(['It is content with no data. Return the data, or result({ data, content }).']);
  return andThen(output.check(output.needsJson ? toJson(data, 'result', withhold) : data, withhold), (checked) => {
    if (checked.issues) throw mismatch(checked.lines);
    if (checked.value === undefined) throw mismatch(['It is undefined, which JSON cannot carry. Use null.']);
    const parsed = output.needsJson ? checked.value : toJson(checked.value, 'result', withhold);
    const sent = dataResult(parsed, !output.isObject, reader);
    if (!wire) return combined ? combine(value, sent, withhold) : sent;
    return withData(wire, sent);
  });
}

/** Whether a value is data, and not a result or its text. */
export function isData(value: unknown, isDerived: boolean): boolean {
  if (value instanceof CombinedResult) return value.parts.data !== undefined;
  return typeof value === 'object' && !spellsOutContent(value, isDerived);
}

/** For a reader's revision, the JSON that is its text also serves as its structured half. */
function dataResult(data: unknown, wrap: boolean, reader: Reader = {}): ToolResult {
  const text = typeof data === 'string' ? data : (JSON.stringify(data) ?? '');
  const wraps = wrap || !isObject(data);
  const resultWith = (sent: unknown): ToolResult => ({
    content: [{ type: 'text', text }],
    structuredContent: wraps ? { result: sent } : sent,
  });
  const { revision } = reader;
  if (!revision?.structured || typeof data !== 'object') return resultWith(data);
  const structured = wraps ? `{"result":${text}}` : text;
  const json = `{"content":[{"type":"text","text":${JSON.stringify(text)}}],"structuredContent":${structured}}`;
  // From the text, since the handler's objects may have changed by the time that middleware looks.
  let parsed: ToolResult | undefined;
  const value = (): ToolResult => {
    parsed ??= resultWith(JSON.parse(text));
    return parsed;
  };
  return prepared({ json, revision, fields: DATA_FIELDS, value });
}

/** The result of a value that spells out its own content, or `undefined` for plain data. */
function explicitResult(value: unknown, withhold: Withhold | undefined, isDerived: boolean): ToolResult | undefined {
  if (!spellsOutContent(value, isDerived)) return undefined;
  if (value instanceof CombinedResult) {
    const { data } = value.parts;
    const sent = data === undefined ? { content: [] } : dataResult(toJson(data, 'result', withhold), false);
    return combine(value, sent, withhold);
  }
  if (Array.isArray(value) || isMadeBlock(value)) return { content: toBlocks([value].flat(), withhold) };
  const { resultType: _, ...wire } = toJson(value, 'result', withhold) as ToolResult & { resultType?: string };
  // A failure whose content is malformed is still a failure.
  return areBlocks(wire.content) ? wire : { ...wire, content: dataResult(wire.content, false).content };
}

const areBlocks = (content: unknown): boolean => Array.isArray(content) && content.every(isBlock);

function spellsOutContent(value: unknown, isDerived: boolean): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value))
    return value.every((part) => typeof part === 'string' || isMadeBlock(part)) && value.some(isMadeBlock);
  if (value instanceof CombinedResult || isMadeBlock(value)) return true;
  const { content, isError, structuredContent } = value as JsonObject;
  if (content === undefined) return false;
  const looksLikeResult = isDerived || Object.keys(value).every((key) => WIRE_KEYS.has(key));
  if (areBlocks(content)) return looksLikeResult || isError === true || structuredContent !== undefined;
  return looksLikeResult && isError === true;
}

/** A block's `_meta` can hold any value. */
function toBlocks(parts: unknown[], withhold: Withhold | undefined): ContentBlock[] {
  return toJson(parts.map(toBlock), 'content', withhold) as ContentBlock[];
}

function combine({ parts }: CombinedResult, data: ToolResult, withhold: Withhold | undefined): ToolResult {
  const { text, content = [], meta } = parts;
  return {
    content: [...(text === undefined ? [] : [toBlock(text)]), ...data.content, ...toBlocks(content, withhold)],
    structuredContent: data.structuredContent,
    _meta: toJson(meta, 'meta', withhold) as JsonObject | undefined,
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
  // Clients would check it against the output schema.
  if (sent.isError) return asText(sent);
  if (isObject(structuredContent) && hasText(sent)) return sent;
  return withData(sent, dataResult(structuredContent, false));
}

const hasText = ({ content }: ToolResult): boolean => content.some(({ type }) => type === 'text');

/** The result with the structured half of `data`, and with its text too if it has none of its own. */
function withData(sent: ToolResult, data: ToolResult): ToolResult {
  const content = hasText(sent) ? sent.content : [...data.content, ...sent.content];
  return { ...sent, content, structuredContent: data.structuredContent };
}

/** The result with its structured half as text, unless the text has it already. */
function asText({ structuredContent: data, ...sent }: ToolResult): ToolResult {
  if (data === undefined) return sent;
  const inner = unwrapped(data);
  const forms = [sortedJson(data), sortedJson(inner)];
  const hasIt = (text: string): boolean => text === inner || forms.includes(sortedJson(parse(text)));
  if (inner === textOf(sent) || sent.content.some((block) => block.type === 'text' && hasIt(block.text))) return sent;
  return { ...sent, content: [...sent.content, ...dataResult(data, false).content] };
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
  return revision.structured ? { ...sent, content } : asText({ ...sent, content });
}
