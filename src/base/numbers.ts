/** Any decimal with this many significant digits survives the trip through a double. */
const SURE_DIGITS = 15;

const digitsOf = (literal: string): string => /[1-9](?:\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ''))?.[0] ?? '';

/** Whether a JSON number keeps every digit when it is read. */
export function isExact(literal: string): boolean {
  const number = Number(literal);
  const digits = digitsOf(literal);
  if (!Number.isFinite(number) || digits.length > 100) return false;
  if (digits === '' || Number.isSafeInteger(number)) return digits === digitsOf(String(number));
  // A host that is written in JavaScript has rounded such an id already, to one that looks exact.
  if (digits.length > SURE_DIGITS && /^-?\d+$/.test(literal)) return false;
  // The second form is how C writes a double: 0.1 as 0.10000000000000001.
  return digits === digitsOf(String(number)) || digits === digitsOf(number.toPrecision(digits.length));
}

export interface Rounded {
  readonly path: (string | number)[];
  readonly literal: string;
}

/** Written out, since V8 skips ahead only over a pattern with no loops. That makes it eight times as fast. */
const MAY_ROUND = new RegExp(`${'[\\d.]'.repeat(SURE_DIGITS + 1)}|\\d[eE][\\d+-]\\d\\d`);
const NUMBER = /[\d.e+-]+/iy;

/** Tells `found` of each number in valid JSON text that reading it rounds. */
export function findRounded(json: string, found: (rounded: Rounded) => void): void {
  if (!MAY_ROUND.test(json)) return;
  /** For each open array its index, and for each open object where its current key starts, negated. */
  const open: number[] = [];
  let lastString = 0;
  const keys = new Map<number, string>();
  const keyAt = (start: number): string => {
    if (!keys.has(start)) keys.set(start, JSON.parse(json.slice(start, endOfString(json, start) + 1)));
    return keys.get(start) as string;
  };
  for (let at = 0; at < json.length; at++) {
    const char = json[at] as string;
    if (char === '"') {
      lastString = at;
      at = endOfString(json, at);
    } else if (char === '[') open.push(0);
    else if (char === '{') open.push(-1);
    else if (char === ']' || char === '}') open.pop();
    else if (char === ':') open[open.length - 1] = -lastString;
    else if (char === ',' && (open.at(-1) as number) >= 0) (open[open.length - 1] as number)++;
    else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      NUMBER.test(json);
      const literal = json.slice(at, NUMBER.lastIndex);
      at += literal.length - 1;
      if (literal.length < 5 || !MAY_ROUND.test(literal) || isExact(literal)) continue;
      const path = open.map((step) => (step >= 0 ? step : keyAt(-step)));
      found({ path, literal });
    }
  }
}

export function firstRounded(json: string): Rounded | undefined {
  let first: Rounded | undefined;
  findRounded(json, (rounded) => {
    first ??= rounded;
  });
  return first;
}

/** Puts a rounded number's digits in its place, as a string. It tells whether the value had that number there. */
export function restoreDigits(value: unknown, { path, literal }: Rounded): boolean {
  let holder: Record<string | number, unknown> = { value };
  let key: string | number = 'value';
  // With a key that is there twice, the path leads into the later value, which may be anything.
  for (const step of path) {
    const part: unknown = holder[key];
    if (typeof part !== 'object' || part === null || Array.isArray(part) !== (typeof step === 'number')) return false;
    if (!Object.hasOwn(part, step)) return false;
    [holder, key] = [part as typeof holder, step];
  }
  if (holder[key] !== Number(literal)) return false;
  holder[key] = literal;
  return true;
}

function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); ; end = json.indexOf('"', end + 1)) {
    let slashes = 0;
    while (json[end - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return end;
  }
}

/** JSON in which a `bigint` is a number with all its digits. */
export function exactJson(value: unknown): string {
  const mark = crypto.randomUUID();
  const json = JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? `${mark}${part}` : part));
  return json.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
