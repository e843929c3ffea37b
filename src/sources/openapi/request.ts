import { isObject, type JsonObject, own } from '../../base/json.js';
import { exactJson } from '../../base/numbers.js';
import { ToolError } from '../../protocol/errors.js';
import type { Body, Operation, Parameter, Style } from './operation.js';

type Encode = (text: string) => string;

const plain = (value: unknown): string =>
  typeof value === 'object' && value !== null ? exactJson(value) : String(value ?? '');
const percent: Encode = (text) => encodeURIComponent(text.replace(/\p{Surrogate}/gu, '\ufffd'));

/** The parts of a value: an array's items, or an object's keys and values. */
function parts(value: unknown, explode: boolean, encode: Encode): string[] {
  if (!isObject(value)) return [value].flat().map((item) => encode(plain(item)));
  return Object.entries(value).flatMap(([key, item]) => {
    const pair = [encode(key), encode(plain(item))];
    return explode ? pair.join('=') : pair;
  });
}

function inPath(name: string, value: unknown, { style, explode = false }: Style): string {
  const all = parts(value, explode, percent);
  if (style === 'label') return `.${all.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return all.join();
  return explode
    ? all.map((part) => `;${isObject(value) ? '' : `${name}=`}${part}`).join('')
    : `;${name}=${all.join()}`;
}

function inQuery(name: string, value: unknown, { style = 'form', explode = style === 'form' }: Style): string[] {
  if (style === 'deepObject' && typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, item]) => inQuery(`${name}[${key}]`, item, { style }));
  const all = parts(value, explode, percent);
  if (explode) return isObject(value) ? all : all.map((part) => `${percent(name)}=${part}`);
  return [`${percent(name)}=${all.join({ spaceDelimited: '%20', pipeDelimited: '%7C' }[style] ?? ',')}`];
}

/** A server, or a proxy before it, may decode a segment before it resolves the path. */
const CLIMBS = /(?:^|[/\\]|%2f|%5c)(?:\.|%2e|%252e){1,2}(?:$|[/\\;]|%2f|%5c|%3b)/i;

/** The request for one call. Arguments fill in only what the operation declares, under `base`. */
export function buildRequest(
  { method, path, parameters, body }: Operation,
  input: JsonObject,
  base: URL,
): { url: URL; init: RequestInit & { headers: Headers } } {
  const given = (place: string): [Parameter, unknown][] =>
    parameters.flatMap((parameter) => {
      const value = own(input, parameter.field);
      return parameter.in === place && value != null
        ? [[parameter, parameter.content ? plain(value) : value] as [Parameter, unknown]]
        : [];
    });
  const [template = '', fixedQuery] = path.replace(/#.*/, '').split('?');
  const inThePath = given('path');
  const segments = template.split('/').map((segment) => {
    const filled = segment.replace(/\{([^}]+)\}/g, (_, name: string) => {
      const [parameter, value] = inThePath.find(([one]) => one.name === name) ?? [];
      return parameter ? inPath(name, value, parameter) : '';
    });
    if (CLIMBS.test(filled) || (segment !== '' && filled === ''))
      throw new ToolError(`${segment} cannot be empty, or hold . or .. as a part of a path.`);
    return filled;
  });
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/$/, '')}/${segments.join('/').replace(/^\//, '')}`;
  const query = given('query').flatMap(([parameter, value]) => inQuery(parameter.name, value, parameter));
  // A key in the base URL is the server's, and no argument may repeat it.
  const taken = query
    .map((pair) => decodeURIComponent(pair.replace(/=.*/, '')))
    .find((key) => base.searchParams.has(key));
  if (taken !== undefined) throw new ToolError(`The server sets the parameter "${taken}" itself. Leave it out.`);
  url.search = [base.search.slice(1), fixedQuery, ...query].filter(Boolean).join('&');

  const headers = new Headers({ accept: 'application/json, */*;q=0.8' });
  for (const [{ name, explode = false }, value] of given('header')) {
    const text = parts(value, explode, String).join();
    if (/[^\t -~]/.test(text)) throw new ToolError(`The header ${name} takes only ASCII text, on one line.`);
    headers.set(name, text);
  }
  const sent = body && encodeBody(body, input);
  if (body && sent !== undefined && body.kind !== 'multipart') headers.set('content-type', body.type);
  return { url, init: { method, headers, body: sent } };
}

function encodeBody({ kind, fields, required, files, encoding }: Body, input: JsonObject): RequestInit['body'] {
  const value =
    typeof fields === 'string'
      ? own(input, fields)
      : Object.fromEntries(fields.filter((field) => Object.hasOwn(input, field)).map((field) => [field, input[field]]));
  if (value === undefined || (typeof fields !== 'string' && !required && Object.keys(value as object).length === 0))
    return undefined;
  if (kind === 'json') return exactJson(value);
  if (kind === 'text') return String(value);
  if (kind === 'bytes') return fromBase64(value, 'body');
  const members = Object.entries(value ?? {});
  if (kind === 'form')
    return members.flatMap(([name, member]) => inQuery(name, member, own(encoding, name) ?? {})).join('&');
  const form = new FormData();
  for (const [name, member] of members)
    for (const item of [member].flat())
      form.append(name, files.includes(name) ? new Blob([fromBase64(item, name)]) : plain(item));
  return form;
}

function fromBase64(value: unknown, field: string): Buffer<ArrayBuffer> {
  if (typeof value === 'string' && /^[\w+/\s-]*=*\s*$/.test(value)) return Buffer.from(value, 'base64');
  throw new ToolError(`${field} must be base64.`);
}
