import { formatPath, sortedJson } from '../../base/json.js';
import { findRounded, firstRounded, restoreDigits } from '../../base/numbers.js';
import { parse } from '../../protocol/jsonrpc.js';
import type { ToolResult } from '../../server/contract/content.js';

/** Whether any number in a value is past the integers that a double holds. */
function hasLargeNumber(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === 'object' && value !== null && Object.values(value).some(hasLargeNumber);
}

/**
 * The client library has read the other server's result with `JSON.parse`, which rounds a long id. Its text still
 * has the digits, and they take the id's place as a string. Where they cannot, the result says so, and fails.
 */
export function withAllDigits(result: ToolResult, hasOutputSchema: boolean): ToolResult {
  const { structuredContent: data, ...rest } = result;
  const rounded = hasLargeNumber(data) && firstRounded(JSON.stringify(data));
  if (!rounded) return result;
  const json = sortedJson(data);
  const copy = result.content.find((block) => block.type === 'text' && sortedJson(parse(block.text)) === json);
  if (copy?.type === 'text' && !hasOutputSchema) {
    findRounded(copy.text, (number) => restoreDigits(data, number));
    return result;
  }
  const text = `The tool ran, but its structured result is left out: ${formatPath(['result', ...rounded.path])} has too many digits to pass on as a number.`;
  return { ...rest, content: [{ type: 'text', text }, ...result.content], isError: true };
}
