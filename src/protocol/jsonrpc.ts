import { formatBytes } from '../base/bytes.js';
import { messageOf } from '../base/errors.js';
import { isObject, type JsonObject } from '../base/json.js';
import { CODES, invalidRequest, ProtocolError } from './errors.js';
import { LIMITS } from './limits.js';
import type { Revision } from './revisions.js';
import { toJson, type Withhold } from './sendable.js';

export type RequestId = string | number;

export interface Request {
  id: RequestId;
  method: string;
  params?: JsonObject;
}

export interface Response {
  id?: RequestId;
  result?: unknown;
  error?: { message?: unknown };
}

/** Reads the text of a message. What cannot be read comes back as the error to answer with. */
export function parse(text: string): unknown {
  try {
    return JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  } catch (error) {
    return new ProtocolError(CODES.parse, `The message is not valid JSON: ${messageOf(error)}`);
  }
}

/** The same for a client's message, which is refused unread if it would take too much memory. */
export function parseLimited(text: string): unknown {
  if (text.length <= 2 * LIMITS.containers) return parse(text);
  // Those inside strings count too, since repair may open them.
  let containers = 0;
  for (const bracket of '{[')
    for (let at = text.indexOf(bracket); at >= 0 && containers <= LIMITS.containers; at = text.indexOf(bracket, at + 1))
      containers++;
  if (containers <= LIMITS.containers) return parse(text);
  const refusal = invalidRequest(
    `The message holds more than ${LIMITS.containers.toLocaleString('en')} objects and arrays. Send less at a time.`,
  );
  return Object.assign(refusal, { id: idAtEitherEnd(text) });
}

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w.:-]{0,100}")`;
const [ID_FIRST, ID_LAST] = [`^\\s*\\{[^{[]*?${ID}`, `${ID}[^}\\]]*\\}\\s*$`].map((source) => new RegExp(source));

/** Clients write the id before or after the parameters. Without it in the refusal, their call would wait for ever. */
function idAtEitherEnd(text: string): unknown {
  const [, id] = ID_FIRST?.exec(text.slice(0, 300)) ?? ID_LAST?.exec(text.slice(-300)) ?? [];
  return id && parse(id);
}

export function isId(id: unknown): id is RequestId {
  return typeof id === 'string' || Number.isSafeInteger(id);
}

/** The id that an error about this message should carry, if it has one. */
export function idOf(message: unknown): RequestId | undefined {
  return isObject(message) && isId(message.id) ? message.id : undefined;
}

/** Tells what kind of message `parse` gave, or why it is none. */
export function classify(message: unknown): 'request' | 'notification' | 'response' | ProtocolError {
  if (message instanceof ProtocolError) return message;
  if (!isObject(message)) return invalidRequest('A message must be a JSON object.');
  if (message.jsonrpc !== '2.0') return invalidRequest('A message must have "jsonrpc": "2.0".');
  const { id, method, params } = message;
  if (method === undefined && ('result' in message || 'error' in message)) return 'response';
  if (typeof method !== 'string') return invalidRequest('A request must have a "method" that is a string.');
  if (params != null && !isObject(params)) return invalidRequest('"params" must be an object.');
  if (id === undefined) return 'notification';
  return isId(id) ? 'request' : invalidRequest('"id" must be a string, or an integer below 2^53.');
}

export function tooLarge(limit: number): ProtocolError {
  return invalidRequest(`The message is larger than the limit of ${formatBytes(limit)} (limits.messageBytes).`);
}

/** The text of a reply, up to its result. */
export function startOfResult(id: RequestId): string {
  return `{"jsonrpc":"2.0","id":${typeof id === 'number' ? id : JSON.stringify(id)},"result":`;
}

export function encodeError(
  id: RequestId | undefined,
  error: ProtocolError,
  revision?: Revision,
  withhold?: Withhold,
): string {
  const { code, message } = error;
  const envelope = { jsonrpc: '2.0', id: id ?? (revision?.absentId ? undefined : null) };
  try {
    return JSON.stringify({ ...envelope, error: { code, message, data: toJson(error.data, 'data', withhold) } });
  } catch (problem) {
    return JSON.stringify({ ...envelope, error: { code, message: `${message} (${messageOf(problem)})` } });
  }
}

/** A notification, or with an `id` a request. */
export function encodeMessage(method: string, params?: object, id?: RequestId): string {
  return JSON.stringify({ jsonrpc: '2.0', id, method, params });
}
