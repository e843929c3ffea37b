import { html, raw } from 'hono/html';
import type { AppOptions } from './options.js';
import type { ShellConfig } from './wire.js';

// The build bundles these from ./browser.
declare const APP_VIEW_JS: string;
declare const APP_PAGE_JS: string;
declare const APP_CSS: string;

/** Keeps code from ending its own element. A backslash there changes nothing in a string or a pattern. */
function inline(code: string): ReturnType<typeof raw> {
  return raw(code.replace(/<\/(?=script|style)/gi, '<\\/').replaceAll('<!--', '\\x3C!--'));
}

/** One self-contained document: for a host with an empty body, or for a browser around a page. */
export function renderShell(options: AppOptions, config: ShellConfig, body = ''): string {
  const { name, title = name, lang = 'en', css = '', script } = options;
  const code = config.base === undefined ? APP_VIEW_JS : APP_PAGE_JS;
  return String(
    html`<!doctype html><html lang="${lang}"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1"><title>${title}</title><meta name="tsugite" content="${JSON.stringify(config)}"><link rel="icon" href="data:,"><style>${inline(APP_CSS + css)}</style><script>${inline(code)}</script>${script && html`<script>${inline(script)}</script>`}</head><body>${raw(body)}</body></html>`,
  );
}

/** Lets a route answer with a whole document of its own: what is in its head and body goes into our body. */
export function asFragment(page: string): string {
  if (!/^\s*<(?:!doctype|html|body)\b/i.test(page)) return page;
  return page.replace(/<(?:!doctype|\/?html|\/?head)(?:\s[^>]*)?>/gi, '').replace(/<(\/?)body(?=[\s>])/gi, '<$1div');
}

export function isHtml(response: Response): boolean {
  return /^text\/html\b/i.test(response.headers.get('content-type') ?? '');
}
