import { andThen, type Eventually, isLater } from '../../base/eventually.js';
import { formatPath, isObject, type JsonObject, nestsTooDeep } from '../../base/json.js';
import { findRounded, firstRounded, type Rounded, restoreDigits } from '../../base/numbers.js';
import { invalidParams, ToolError } from '../../protocol/errors.js';
import { parse } from '../../protocol/jsonrpc.js';
import { toJson } from '../../protocol/sendable.js';
import { shorten } from '../../schema/issues.js';
import { readJson } from '../../schema/repair.js';
import type { Checked } from '../../schema/schema.js';
import type { Guards, PromptEntry } from '../catalogue/entries.js';
import type { ServedCall } from './call.js';

/** A tool, a prompt or an extension's method. */
type Entry = Guards & Pick<PromptEntry, 'check'>;

/** For the parameters of a request, the first number that reading it rounded: in their arguments, and anywhere. */
const [inArguments, inParams] = [new WeakMap<object, Rounded>(), new WeakMap<object, Rounded>()];

/**
 * Gives back the digits that `JSON.parse` took from a message, as strings. In arguments that would change the type of
 * what the handler gets, so there it is also noted, for `roundedIn`.
 */
export function keepDigits(message: unknown, text: string): void {
  const start = Array.isArray(message) ? 1 : 0;
  findRounded(text, (number) => {
    const { path, literal } = number;
    // An id stays a number, and is refused as one.
    if (path.length <= start + 1 || !restoreDigits(message, number)) return;
    if (path[start] !== 'params' || path[start + 1] === '_meta') return;
    const { params } = (Array.isArray(message) ? message[path[0] as number] : message) as { params: object };
    if (!inParams.has(params)) inParams.set(params, { path: path.slice(start + 1), literal });
    if (path[start + 1] === 'arguments' && !inArguments.has(params))
      inArguments.set(params, { path: path.slice(start + 2), literal });
  });
}

export function roundedIn(params: JsonObject, isWhole = false): Rounded | undefined {
  return (isWhole ? inParams : inArguments).get(params);
}

/** What the handler will get, as it is now. */
export function currentArguments({ params, procedure }: ServedCall): unknown {
  if (!procedure.takesParams) return params.arguments;
  const { _meta, ...rest } = params;
  return rest;
}

function replaceArguments(call: ServedCall, value: unknown): void {
  const { _meta } = call.params;
  if (!call.procedure.takesParams) call.params.arguments = value;
  else if (isObject(value)) call.params = _meta === undefined ? value : { ...value, _meta };
  else throw new TypeError(`The input of ${call.method} must give an object.`);
}

function invalid(call: ServedCall, lines: readonly string[]): Error {
  const what = call.procedure.takesParams ? `parameters for ${call.method}` : `arguments for "${call.params.name}"`;
  const message = `Invalid ${what}:\n- ${lines.join('\n- ')}`;
  return call.procedure.failsAsResult ? new ToolError(message) : invalidParams(message);
}

function tooManyDigits(call: ServedCall, { path, literal }: Rounded): Error {
  const [field, number] = [shorten(formatPath(path), 200) || 'arguments', shorten(literal, 80)];
  return invalid(call, [
    `${field}: The number ${number} has too many digits to arrive unchanged. If every digit counts, as in an id, send it as a string. If not, round it to 15 digits.`,
  ]);
}

/** Models also send the arguments as JSON in a string. */
function opened(call: ServedCall): JsonObject {
  if (call.rounded) throw tooManyDigits(call, call.rounded);
  const given = currentArguments(call) ?? {};
  if (isObject(given)) return given;
  if (typeof given !== 'string') throw invalidParams('params.arguments must be an object.');
  const value = given.trim() ? readJson(given) : {};
  if (isObject(value)) return value;
  const read = parse(given);
  const number = read instanceof Error || nestsTooDeep(read, given.length) ? undefined : firstRounded(given);
  if (number) throw tooManyDigits(call, number);
  throw invalid(call, [`Expected an object. Got ${shorten(JSON.stringify(given), 80)}.`]);
}

/** Validates and repairs the arguments, in place, so that middleware judges what the handler gets. It never throws. */
export function judgeArguments(entry: Entry, call: ServedCall): Eventually<void> {
  try {
    const checked = entry.check(opened(call), call);
    if (!isLater(checked)) return note(entry, call, checked);
    return Promise.resolve(checked)
      .then((settled) => note(entry, call, settled))
      .catch((error: unknown) => noteFailure(entry, call, error));
  } catch (error) {
    return noteFailure(entry, call, error);
  }
}

const isGuarded = ({ layers }: Entry, { core }: ServedCall): boolean => !core.middleware.isEmpty || layers.length > 0;

function textOf(call: ServedCall): string | undefined {
  try {
    return JSON.stringify(toJson(currentArguments(call) ?? {}, 'arguments'));
  } catch {
    return undefined;
  }
}

function note(entry: Entry, call: ServedCall, checked: Checked): void {
  replaceArguments(call, checked.issues ? checked.repaired : checked.value);
  if (checked.issues) noteFailure(entry, call, invalid(call, checked.lines));
  else call.judgement = { entry, isValid: true };
}

/** Invalid arguments are judged again if middleware has changed them, as by adding a field that callers do not send. */
function noteFailure(entry: Entry, call: ServedCall, error: unknown): void {
  const judged = isGuarded(entry, call) ? textOf(call) : undefined;
  const reconsider = (): Eventually<void> => (judged === textOf(call) ? undefined : judgeArguments(entry, call));
  call.judgement = { entry, isValid: false, error, reconsider: judged === undefined ? undefined : reconsider };
}

/** The arguments for the handler. It throws what is wrong with them. */
export function argumentsFor(entry: Entry, call: ServedCall): Eventually<unknown> {
  return andThen(call.judgement?.entry === entry ? undefined : judgeArguments(entry, call), () => {
    if (call.judgement?.isValid === false) throw call.judgement.error;
    return currentArguments(call);
  });
}
