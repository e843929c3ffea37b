import type { GetPromptResult, PromptMessage } from '@modelcontextprotocol/client';
import { isObject } from '../../base/json.js';
import { isError, toJson, type Withhold } from '../../protocol/sendable.js';
import { toBlock } from '../contract/content.js';

export function toPromptResult(value: unknown, withhold: Withhold | undefined): GetPromptResult {
  if (isError(value)) throw value;
  const whole = isObject(value) && Array.isArray(value.messages) ? value : { messages: [value].flat() };
  const messages = (whole.messages as unknown[]).map(toMessage);
  return toJson({ ...whole, messages }, 'prompt', withhold) as GetPromptResult;
}

function toMessage(part: unknown): PromptMessage {
  if (!isObject(part) || !('role' in part)) return { role: 'user', content: toBlock(part) };
  const { role, content } = part;
  if (role === 'user' || role === 'assistant') return { ...part, role, content: toBlock(content) };
  throw new TypeError(`A prompt's message has the role "user" or "assistant", not ${JSON.stringify(role)}.`);
}
