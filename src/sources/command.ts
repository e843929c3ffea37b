import { messageOf } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { checkCount, checkOptions } from '../base/options.js';
import { ToolError } from '../protocol/errors.js';
import { readJson } from '../schema/repair.js';
import type { Context } from '../server/contract/context.js';

export interface CommandOptions<Input> {
  /** What the program reads. Text is sent as UTF-8. Default: nothing. */
  stdin?: (input: Input) => string | Uint8Array | undefined;
  /** Default: `'text'`. */
  output?: 'text' | 'json';
  /** Of the program's output, such as `'shift_jis'`. Default: `'utf-8'`. */
  encoding?: string;
  /** Default: `[0]`. */
  okExitCodes?: number[];
  /** Default: 50,000, since many hosts give up after a minute. */
  timeoutMs?: number;
  /** Default: 1 MiB. */
  outputBytes?: number;
  cwd?: string;
  /** Added to the server's own environment. */
  env?: Record<string, string>;
}

type ToArguments<Input> = (input: Input) => readonly (string | number | undefined | false)[];

const OPTIONS = ['stdin', 'output', 'encoding', 'okExitCodes', 'timeoutMs', 'outputBytes', 'cwd', 'env'];

/** A handler that runs a program with no shell. `undefined` and `false` among the arguments are left out. */
export function command<Input = Record<string, unknown>>(
  program: string,
  toArguments: ToArguments<Input>,
  options: CommandOptions<Input> = {},
): (input: Input, ctx: Pick<Context, 'signal'>) => Promise<unknown> {
  const where = `command("${program}")`;
  if (typeof toArguments !== 'function')
    throw new TypeError(`${where} needs a function that gives the arguments: (input) => [...].`);
  if (/\.(?:bat|cmd)$/i.test(program))
    throw new TypeError(`${where}: a batch file needs a shell. Name the program that it starts.`);
  checkOptions(options, OPTIONS, where);
  const {
    output = 'text',
    encoding = 'utf-8',
    okExitCodes = [0],
    timeoutMs = 50_000,
    outputBytes = 1024 * 1024,
    cwd,
    env,
  } = options;
  if (output !== 'text' && output !== 'json') throw new TypeError(`${where}: output is 'text' or 'json'.`);
  if (!Array.isArray(okExitCodes)) throw new TypeError(`${where}: okExitCodes must be an array of numbers.`);
  checkCount(timeoutMs, `${where}: timeoutMs`);
  checkCount(outputBytes, `${where}: outputBytes`);
  const decoder = new TextDecoder(encoding);

  return async (input, { signal }) => {
    const args = argumentsFor(input, toArguments);
    const stdin = options.stdin?.(input);
    if (
      typeof stdin === 'string' &&
      decoder.encoding !== 'utf-8' &&
      decoder.decode(Buffer.from(stdin)) !== stdin.replace(/^\ufeff/, '')
    )
      throw new ToolError(`${program} uses ${encoding}, and would misread this text. Give its stdin as bytes.`);
    const { runProgram } = await import('./process.js');
    const { code, stdout, stderr } = await runProgram(program, args, {
      stdin,
      cwd,
      env,
      signal,
      timeoutMs,
      outputBytes,
    });
    const text = decoder.decode(stdout);
    if (typeof code !== 'number' || !okExitCodes.includes(code)) {
      const how = typeof code === 'number' ? `exited with code ${code}` : `was ended by ${code}`;
      throw new ToolError(`${program} ${how}.\n${(decoder.decode(stderr).trim() || text.trim()).slice(-2000)}`.trim());
    }
    if (output === 'text') return text;
    try {
      // Where a number would be rounded, the text is sent as it is.
      return readJson(text) ?? (JSON.parse(text) && text);
    } catch (error) {
      throw new ToolError(`${program} ran, but its output is not JSON: ${messageOf(error)}`);
    }
  };
}

/** Stands in for a dash that came from the caller. */
const MARK = '\ue000';

function argumentsFor<Input>(input: Input, toArguments: ToArguments<Input>): string[] {
  const build = (from: unknown): string[] => {
    const given = toArguments(from as Input);
    if (!Array.isArray(given))
      throw new TypeError('The arguments of a command are an array, with each word by itself.');
    return given.filter((word) => word !== undefined && word !== false).map(String);
  };
  const beforeDashes = (words: string[]): string[] =>
    words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  const args = build(input);
  if (args.some((word) => word.includes('\0'))) throw new ToolError('An argument cannot hold a NUL character.');
  if (!args.some((word) => word.startsWith('-'))) return args;

  // Building them again from marked input shows whose dash each one is, however the text was cut or joined.
  const dashed: string[] = [];
  const mark = (value: unknown): unknown => {
    if (typeof value === 'string' && value.includes('-')) {
      dashed.push(value);
      return value.replace(/(?<![a-z\d-])-/gi, MARK);
    }
    if (Array.isArray(value)) return value.map(mark);
    if (!isObject(value) || value instanceof Date) return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [mark(key), mark(part)]));
  };
  const marked = mark(input);
  if (dashed.length === 0) return args;
  let probe: string[];
  try {
    probe = build(marked);
  } catch {
    probe = args.map((word) => (dashed.some((text) => text.includes(word)) ? word.replace(/^-/, MARK) : word));
  }
  const option = beforeDashes(probe).find((word) => word.startsWith(MARK));
  if (option === undefined) return args;
  throw new ToolError(`"${option.replaceAll(MARK, '-')}" starts with -, so the program would take it for an option.`);
}
