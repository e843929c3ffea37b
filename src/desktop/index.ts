import { checkCount, checkOptions, checkStrings } from '../base/options.js';
import { ToolError } from '../protocol/errors.js';
import { type Dialog, NoDesktopError } from './dialog.js';
import { show } from './show.js';

const MOST_CHARACTERS = 4000;

export { NoDesktopError };

export interface DialogOptions {
  /** Default: `'Assistant'`. */
  title?: string;
  /** Closes the dialog and rejects. Pass `ctx.signal`, so that it closes when the host gives up. */
  signal?: AbortSignal;
  /** Closes the dialog and gives `undefined`. Time in the queue counts. Default: no limit. */
  timeoutMs?: number;
}

const BANNER_MS = 10_000;

/** Shows a banner, and does not wait for the person. */
export async function notify(message: string, options: Pick<DialogOptions, 'title'> = {}): Promise<void> {
  checkOptions(options, ['title'], 'notify()');
  if ((await put('banner', message, { ...options, timeoutMs: BANNER_MS })) === undefined)
    throw new NoDesktopError('the notification service did not answer.');
}

/** Shows a box, and gives `true` once OK is pressed. It gives `false` if it is closed, and `undefined` for no answer. */
export async function showMessage(message: string, options: DialogOptions = {}): Promise<boolean | undefined> {
  const answer = await put('message', message, options);
  return typeof answer === 'string' || answer;
}

/** Asks yes or no. It gives `undefined` for no answer. */
export async function confirm(message: string, options: DialogOptions = {}): Promise<boolean | undefined> {
  const answer = await put('confirm', message, options);
  return typeof answer === 'string' || answer;
}

/** Asks for one of some choices. It gives `false` if the person picks none, and `undefined` for no answer. */
export async function choose<Choice extends string>(
  message: string,
  choices: readonly Choice[],
  options: DialogOptions = {},
): Promise<Choice | false | undefined> {
  checkStrings(choices, 'The choices of choose()');
  if (!choices?.length) throw new TypeError('choose() needs at least one choice.');
  const answer = await put('choose', message, options, { choices });
  return typeof answer === 'string' ? (choices[Number.parseInt(answer, 10)] ?? false) : answer;
}

/** Asks for a line of text. It gives `false` if the person cancels, and `undefined` for no answer. */
export function prompt(
  message: string,
  { initial = '', ...options }: DialogOptions & { initial?: string } = {},
): Promise<string | false | undefined> {
  return put('prompt', message, options, { initial });
}

async function put(
  kind: Dialog['kind'],
  message: string,
  options: DialogOptions,
  { choices = [], initial = '' }: Partial<Dialog> = {},
): Promise<string | false | undefined> {
  checkOptions(options, ['title', 'signal', 'timeoutMs'], 'A dialog');
  const { signal, timeoutMs } = options;
  checkCount(timeoutMs, "A dialog's timeoutMs");
  const texts = [options.title || 'Assistant', message, initial, ...choices];
  if (!texts.every((text) => typeof text === 'string'))
    throw new TypeError("A dialog's message and title are strings.");
  if (texts.join(' ').length > MOST_CHARACTERS)
    throw new ToolError(`A dialog holds at most ${MOST_CHARACTERS} characters. Say it more briefly.`);
  // No command line can carry a NUL.
  const [title = '', text = '', typed = '', ...rest] = texts.map((one) => one.replaceAll('\0', '\ufffd'));

  signal?.throwIfAborted();
  const closing = new AbortController();
  const close = (): void => closing.abort();
  const timer = timeoutMs === undefined ? undefined : setTimeout(close, timeoutMs);
  signal?.addEventListener('abort', close);
  try {
    return await show({ kind, title, message: text, initial: typed, choices: rest }, closing.signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (closing.signal.aborted) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', close);
  }
}
