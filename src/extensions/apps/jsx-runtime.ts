import type { JSXNode } from 'hono/jsx';
import { jsx as honoJsx } from 'hono/jsx/jsx-runtime';
import { isScriptUrl } from './wire.js';

export type { JSX } from 'hono/jsx/jsx-runtime';
export { Fragment } from 'hono/jsx/jsx-runtime';

const URL_ATTRIBUTE =
  /^(?:href|xlink:?href|src|data|action|formaction|(?:data-)?hx-(?:get|post|put|patch|delete|query|action))$/i;
const JSON_ATTRIBUTE = /^(?:data-)?hx-(?:vals|headers)/;

/** Hono's JSX, except that text from users cannot become a script by landing in a URL. */
export function jsx(tag: string | ((props: never) => unknown), props: Record<string, unknown>, key?: string): JSXNode {
  let safe = props;
  if (typeof tag === 'string') {
    for (const name in props) {
      const value = props[name];
      if (value == null || name === 'children') continue;
      if (URL_ATTRIBUTE.test(name) && isScriptUrl(String(value))) safe = { ...safe, [name]: undefined };
      else if (typeof value === 'object' && JSON_ATTRIBUTE.test(name))
        safe = { ...safe, [name]: JSON.stringify(value) };
    }
  }
  return honoJsx(tag, safe, key);
}

export { jsx as jsxs, jsx as jsxDEV };
