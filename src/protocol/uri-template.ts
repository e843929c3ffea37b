import { recogniseInAnyCopy } from '../base/copies.js';
import { CODES, invalidParams, ProtocolError } from './errors.js';
import { LIMITS } from './limits.js';

export type Variables = Record<string, string | string[] | undefined>;

type Variable<Spec, Optional> = Spec extends `${infer Name}*`
  ? { [_ in Name]: string[] }
  : Spec extends `${infer Name}:${string}`
    ? Variable<Name, Optional>
    : Optional extends true
      ? { [_ in Spec & string]?: string }
      : { [_ in Spec & string]: string };

type VariableList<List, Optional> = List extends `${infer First},${infer Rest}`
  ? Variable<First, Optional> & VariableList<Rest, Optional>
  : Variable<List, Optional>;

type Expression<Body> = Body extends `${'?' | '&' | ';' | '#' | '/' | '.'}${infer List}`
  ? VariableList<List, true>
  : VariableList<Body extends `+${infer List}` ? List : Body, false>;

/** The variables of a URI template: `{ id: string; page?: string }` for `orders://{id}{?page}`. */
export type UriVariables<Template extends string> = string extends Template
  ? Variables
  : Template extends `${string}{${infer Body}}${infer Rest}`
    ? Expression<Body> & UriVariables<Rest>
    : unknown;

interface Slot {
  name: string;
  /** The text that comes before a value, and between the values of an exploded variable. */
  lead: string;
  separator: string;
  /** The characters that a value never holds unescaped. */
  stops: string;
  optional: boolean;
  exploded: boolean;
  longest: number;
  /** It is meant to be one segment of a path. */
  simple: boolean;
}

const OPERATORS: Record<string, { lead: string; separator: string; stops: string }> = {
  '': { lead: '', separator: ',', stops: '/?#' },
  '+': { lead: '', separator: ',', stops: '' },
  '#': { lead: '#', separator: ',', stops: '' },
  '.': { lead: '.', separator: '.', stops: '/?#' },
  '/': { lead: '/', separator: '/', stops: '/?#' },
  ';': { lead: ';', separator: ';', stops: '/?#;' },
};

export function checkUri(uri: unknown): string {
  if (typeof uri !== 'string') throw invalidParams("The resource's URI must be a string.");
  if (uri.length > LIMITS.uriLength) throw invalidParams(`The URI is longer than ${LIMITS.uriLength} characters.`);
  return uri;
}

/** One spelling for each URI, so that `税` and `%e7%a8%8e` compare equal. */
export function normalizeUri(uri: string): string {
  return uri.replace(/%[\da-f]{2}|[^!-~\p{Cs}]+/giu, (text) =>
    text[0] === '%' ? text.toUpperCase() : encodeURI(text),
  );
}

/** A URI with no escape for a character that never needs one, and with `slashes` none for a slash. */
export function plainestUri(uri: string, slashes = false): string {
  return uri.replace(/%[2-7][\da-f]/gi, (escaped) => {
    const char = decodeURIComponent(escaped);
    return /[\w.~-]/.test(char) || (slashes && char === '/') ? char : escaped;
  });
}

/** A URI has a template's path, with a query that the template would lose a part of. */
export class UnfitQuery extends ProtocolError {}

recogniseInAnyCopy(UnfitQuery, 'UnfitQuery');

/** An RFC 6570 template, read backwards: from a URI to its variables, in time linear in the URI. */
export class UriTemplate {
  readonly names: string[] = [];
  /** The literal text that every match starts with. */
  readonly prefix: string;
  readonly #path: (string | Slot)[] = [];
  /** Query parameters match by name, in any order. A string is a fixed value. */
  readonly #query = new Map<string, string | Slot>();

  /** Throws a description of the fault if the template is malformed. */
  constructor(source: string) {
    let query = '';
    let fragment = false;
    for (const [part, operator = '', list] of source.matchAll(/\{([+#./;?&]?)([^{}]*)\}|[^{}]+|[{}]/g)) {
      if (part === '{' || part === '}') throw new Error(`it has an unmatched "${part}"`);
      fragment ||= operator === '#';
      if (operator === '?' || operator === '&') {
        for (const slot of this.#slots('', list)) this.#query.set(slot.name, { ...slot, optional: true });
        query += '&';
      } else if (query && !fragment) query += part;
      else if (list !== undefined) this.#addToPath(this.#slots(operator, list));
      else {
        const at = part.includes('?') && !fragment ? part.indexOf('?') : part.length;
        if (at > 0) this.#path.push(normalizeUri(part.slice(0, at)));
        query += part.slice(at).replace('?', '&');
      }
    }
    for (const pair of query.split('&').filter(Boolean)) {
      const [, key, list, fixed] = /^([^={}]+)(?:=\{\+?([^{},]+)\}|=?([^{}]*))$/.exec(pair) ?? [];
      if (key === undefined) throw new Error(`its query part "${pair}" must be name=value or name={variable}`);
      this.#query.set(key, list === undefined ? decode(fixed ?? '') : (this.#slots('', list)[0] as Slot));
    }
    this.prefix = typeof this.#path[0] === 'string' ? this.#path[0] : '';
  }

  /** The decoded variables, or `undefined` if the URI, which must be normalised, is not one of this template's. */
  match(uri: string): Variables | undefined {
    if (!uri.startsWith(this.prefix)) return undefined;
    const query = this.#query.size > 0 ? /\?[^#]*/.exec(uri)?.[0] : undefined;
    const found = matchPath(this.#path, query ? uri.replace(query, '') : uri);
    if (!found) return undefined;
    const values = found.map(([slot, texts]): [Slot, string[]] => [
      slot,
      texts.map((text) => decodePathValue(text, slot)),
    ]);
    const pairs = (query?.slice(1).split('&') ?? []).map((pair) => pair.split(/=(.*)/s).map((text) => decode(text)));
    for (const [key, wanted] of this.#query) {
      const given = pairs.filter(([name]) => name === key).map(([, value = '']) => value);
      if (typeof wanted === 'string' ? given[0] !== wanted : given.length === 0 && !wanted.optional) return undefined;
      if (typeof wanted !== 'string') values.push([wanted, given]);
    }
    if (values.some(([slot, texts]) => texts.some((text) => text.length > slot.longest))) return undefined;
    this.#checkQuery(pairs.map(([name = '']) => name).filter(Boolean));
    return Object.fromEntries(
      values
        .filter(([slot, texts]) => slot.exploded || texts.length > 0)
        .map(([slot, texts]) => [slot.name, slot.exploded ? texts : texts[0]]),
    );
  }

  #checkQuery(names: readonly string[]): void {
    const seen = new Set<string>();
    for (const name of names) {
      const wanted = this.#query.get(name);
      const known = [...this.#query.keys()].join(', ');
      if (wanted === undefined)
        throw new UnfitQuery(CODES.invalidParams, `The URI has the unknown parameter "${name}". It takes ${known}.`);
      if (seen.has(name) && (typeof wanted === 'string' || !wanted.exploded))
        throw new UnfitQuery(CODES.invalidParams, `The URI has the parameter "${name}" twice. It takes one value.`);
      seen.add(name);
    }
  }

  /** A variable ends where an optional one that follows it begins, or it would swallow that one. */
  #addToPath(slots: Slot[]): void {
    for (const slot of slots) {
      const before = this.#path.at(-1);
      const lead = slot.lead.charAt(0);
      if (typeof before === 'object' && slot.optional && !before.exploded && (before.simple || lead === '#'))
        before.stops += lead;
      this.#path.push(slot);
    }
  }

  #slots(operator: string, list = ''): Slot[] {
    const { lead, separator, stops } = OPERATORS[operator] as (typeof OPERATORS)[string];
    const specs = list.split(',');
    return specs.map((spec, at) => {
      const [, name, longest, exploded] =
        /^([\p{L}\p{N}_%][\p{L}\p{N}_%.-]*)(?::([1-9]\d{0,3})|(\*))?$/u.exec(spec) ?? [];
      if (name === undefined) throw new Error(`"${spec}" is not the name of a variable`);
      if (this.names.includes(name)) throw new Error(`it uses the variable "${name}" twice`);
      this.names.push(name);
      const label = operator === ';' ? `${name}=` : '';
      return {
        name,
        lead: (at === 0 ? lead : separator) + label,
        separator: separator + label,
        stops: exploded ? stops.replace(separator, '') : specs.length > 1 ? stops + separator : stops,
        optional: lead !== '',
        exploded: Boolean(exploded),
        longest: longest ? Number(longest) : Number.POSITIVE_INFINITY,
        simple: stops !== '',
      };
    });
  }
}

/**
 * Matches without backtracking. Working from the right, it notes for each part the places from which the
 * rest can match. Then, from the left, each variable takes the longest text that ends at such a place.
 */
function matchPath(parts: readonly (string | Slot)[], uri: string): [Slot, string[]][] | undefined {
  if (parts.some((part) => typeof part === 'string' && !uri.includes(part))) return undefined;
  // ends[part][start] is where that part ends if it starts there, or -1.
  const ends: Int32Array[] = [];
  let fits = (at: number): boolean => at === uri.length;
  for (const part of [...parts].reverse()) {
    const end = new Int32Array(uri.length + 1).fill(-1);
    if (typeof part === 'string') {
      for (let at = uri.indexOf(part); at >= 0; at = uri.indexOf(part, at + 1))
        if (fits(at + part.length)) end[at] = at + part.length;
    } else {
      let furthest = -1;
      for (let at = uri.length - 1; at >= part.lead.length; at--) {
        if (part.stops.includes(uri.charAt(at))) furthest = -1;
        else if (furthest < 0 && fits(at + 1)) furthest = at + 1;
        if (uri.startsWith(part.lead, at - part.lead.length)) end[at - part.lead.length] = furthest;
      }
      if (part.optional) for (let at = 0; at <= uri.length; at++) if (end[at] === -1 && fits(at)) end[at] = at;
    }
    ends.unshift(end);
    fits = (at) => end[at] !== -1;
  }
  if (!fits(0)) return undefined;
  let at = 0;
  return parts.flatMap((part, index): [Slot, string[]][] => {
    const start = at;
    at = ends[index]?.[start] as number;
    if (typeof part === 'string') return [];
    const text = uri.slice(start + part.lead.length, at);
    return [[part, at === start ? [] : part.exploded ? text.split(part.separator) : [text]]];
  });
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalidParams(`The URI has a bad percent-escape in "${text}".`);
  }
}

const CLIMBS = /(?:^|[/\\])\.\.(?:[/\\]|$)|\0/;
const ABSOLUTE = /^(?:[/\\]|[a-z]:[/\\])/i;

/** Handlers join these values to folders, so none may lead out of one. */
function decodePathValue(text: string, { name, simple }: Slot): string {
  const value = decode(text);
  if (!CLIMBS.test(value) && !(simple && ABSOLUTE.test(value))) return value;
  throw invalidParams(`The URI's {${name}} is ${JSON.stringify(value)}, a path that could leave its folder.`);
}
