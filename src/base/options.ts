import { isObject, own } from './json.js';

/** What people write out of habit from other frameworks, and what it is called here. */
const HABITS: Record<string, readonly string[]> = {
  inputSchema: ['input'],
  argsSchema: ['input'],
  arguments: ['input'],
  args: ['input'],
  parameters: ['input'],
  params: ['input'],
  schema: ['input'],
  outputSchema: ['output'],
  _meta: ['meta'],
  cors: ['origins'],
  allowedOrigins: ['origins'],
  allowedHosts: ['hosts'],
  hostname: ['host'],
  endpoint: ['path'],
  completions: ['complete'],
  contentType: ['mimeType'],
  structuredContent: ['data'],
  ttlMs: ['cache'],
  cacheScope: ['scope', 'cache'],
  readOnlyHint: ['annotations'],
  destructiveHint: ['annotations'],
};

/** Refuses an unknown option and names the right one. `tsugite run` checks no types, so nothing else would. */
export function checkOptions(options: unknown, known: readonly string[], where: string): void {
  if (!isObject(options)) throw new TypeError(`${where} needs an object of options: { ${known.join(', ')} }.`);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const meant = own(HABITS, unknown)?.find((name) => known.includes(name)) ?? closest(unknown, known);
  const advice = meant ? `Did you mean "${meant}"?` : `The options are ${known.join(', ')}.`;
  throw new TypeError(`${where} has an unknown option "${unknown}". ${advice}`);
}

/** The name that shares most letter pairs with a misspelt one, if any shares enough. */
export function closest(wrong: string, names: Iterable<string>): string | undefined {
  const pairs = (text: string): string[] =>
    Array.from(` ${text}`, (_, at) => ` ${text} `.slice(at, at + 2).toLowerCase());
  const wanted = new Set(pairs(wrong.slice(0, 128)));
  let best: string | undefined;
  let bestScore = 0.5;
  for (const name of names) {
    const mine = pairs(name);
    const score = (2 * mine.filter((pair) => wanted.has(pair)).length) / (mine.length + wanted.size);
    if (score > bestScore) [best, bestScore] = [name, score];
  }
  return best;
}

/** Checks that a numeric option is a whole number that timers and buffers can hold. */
export function checkCount(value: unknown, where: string, least = 1): void {
  if (value === undefined || (Number.isInteger(value) && Number(value) >= least && Number(value) < 2 ** 31)) return;
  throw new TypeError(`${where} must be a whole number from ${least} to ${2 ** 31 - 1}, and is ${String(value)}.`);
}

export function checkStrings(value: unknown, where: string): void {
  if (value === undefined || (Array.isArray(value) && value.every((item) => typeof item === 'string'))) return;
  throw new TypeError(`${where} must be an array of strings.`);
}

/** Scopes travel in a header, between quotes and apart by spaces. */
export function checkScopes(scopes: unknown, where: string): void {
  checkStrings(scopes, `${where}: scopes`);
  const wrong = (scopes as string[] | undefined)?.find((scope) => !/^[!#-[\]-~]+$/.test(scope));
  if (wrong !== undefined)
    throw new TypeError(`${where}: the scope "${wrong}" must be one word of ASCII, with no quotes.`);
}

export function checkFunction(value: unknown, where: string): asserts value is (...args: never[]) => unknown {
  if (typeof value !== 'function') throw new TypeError(`${where} must be a function.`);
}
