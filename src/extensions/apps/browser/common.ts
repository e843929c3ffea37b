import { ACTIONS_HEADER, type Action, isScriptUrl } from '../wire.js';
import { confirmInPage, notice } from './dialogs.js';
import { htmx } from './htmx.js';
import { enableTabs } from './tabs.js';

/** What a page can ask of its surroundings. Scripts reach it as `window.mcp`. */
export interface Surroundings {
  tellModel(text: string): unknown;
  sendMessage(text: string): unknown;
  openLink(url: string): unknown;
  download(name: string, body: Blob | string): unknown;
  fullscreen(): unknown;
}

let surroundings: Surroundings;

/** Runs something that the person asked for, and shows why if it fails. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if ((error as Error | undefined)?.name !== 'AbortError') notice(error);
  }
}

export function perform(actions: Action[]): void {
  for (const [kind, text] of actions) void attempt(() => (kind === 'notice' ? notice(text) : surroundings[kind](text)));
}

export function actionsOf({ headers }: Response): Action[] {
  return JSON.parse(decodeURIComponent(headers.get(ACTIONS_HEADER) ?? '[]'));
}

export function webUrl(url: string): string {
  if (/^(?:https?:\/\/|mailto:|tel:)/i.test(url)) return url;
  throw new Error(`This link cannot be opened: ${url}`);
}

/** The file name of a response that is meant to be saved. */
export function attachmentName({ headers, url }: Response): string | undefined {
  const disposition = headers.get('content-disposition') ?? '';
  if (!/^attachment/i.test(disposition)) return undefined;
  const encoded = /filename\*=utf-8''([^;]+)/i.exec(disposition)?.[1];
  return encoded
    ? decodeURIComponent(encoded)
    : (/filename=(?:"([^"]+)"|([^;]+))/i.exec(disposition)?.slice(1).join('') ?? lastSegment(url));
}

export function lastSegment(url: string): string {
  return decodeURIComponent(new URL(url).pathname.split('/').pop() || 'download');
}

/** Stands in for `Function`, which needs `eval`. An inline script is allowed where that is not. */
function compiler(prefix: string): unknown {
  const known = new Map<string, unknown>();
  function Compiled(...parts: string[]): unknown {
    const source = `document.currentScript.made=${prefix}function(${parts.slice(0, -1)}){${parts.at(-1)}\n}`;
    if (!known.has(source)) {
      const script: HTMLScriptElement & { made?: unknown } = Object.assign(document.createElement('script'), {
        text: source,
      });
      document.head.appendChild(script).remove();
      if (!script.made) throw new SyntaxError(`This does not compile: ${parts.at(-1)}`);
      known.set(source, script.made);
    }
    return known.get(source);
  }
  return Compiled;
}

const MARKUP = { 'mcp-tell': 'tellModel', 'mcp-message': 'sendMessage', 'mcp-fullscreen': 'fullscreen' } as const;

/** Sets up what is the same in a host and in a browser. */
export function start(given: Surroundings): void {
  surroundings = given;
  Object.assign(window, { mcp: given });
  enableTabs();
  addEventListener(
    'click',
    (event) => {
      if (!(event.target instanceof Element)) return;
      if (isScriptUrl(event.target.closest('a')?.getAttribute('href') ?? '')) event.preventDefault();
      for (const [attribute, kind] of Object.entries(MARKUP)) {
        const text = event.target.closest(`[${attribute}]`)?.getAttribute(attribute);
        if (text != null) perform([[kind, text]]);
      }
    },
    true,
  );
  addEventListener(
    'submit',
    (event) => {
      const targets = [(event.target as Element).getAttribute('action'), event.submitter?.getAttribute('formaction')];
      if (targets.some((url) => isScriptUrl(url ?? ''))) event.preventDefault();
    },
    true,
  );
  htmx.registerExtension('tsugite', {
    init: (internals) => internals.initSecurity(undefined, compiler(''), compiler('async ')),
    htmx_config_request: (_, { ctx }) => !isScriptUrl(ctx.request.action ?? ''),
    htmx_confirm(_, detail) {
      // Always text. htmx would run a question that starts with "js:".
      void confirmInPage(detail.ctx.confirm ?? '').then((yes) => (yes ? detail.issueRequest() : detail.dropRequest()));
      return false;
    },
    htmx_before_response(_, { ctx }) {
      const response = ctx.response?.raw as Response;
      perform(actionsOf(response));
      if (isScriptUrl(ctx.hx.redirect ?? '')) return false;
      const name = attachmentName(response);
      if (name !== undefined) void attempt(async () => surroundings.download(name, await response.blob()));
      return name === undefined;
    },
    htmx_after_request(_, { ctx }) {
      const { status = 0, raw } = ctx.response ?? {};
      // An error with nothing to show would blank its target, and say nothing.
      if (status < 400 || ctx.hx.reswap || ctx.hx.redirect || (ctx.text?.trim() && !ctx.select)) return true;
      const said = raw?.headers.get('content-type')?.startsWith('text/plain') ? ` ${ctx.text}` : '';
      notice(`The request failed (${status}).${said}`);
      return false;
    },
    htmx_error(_, { error }) {
      notice(error === 'timeout' ? 'The server did not answer in time.' : error);
    },
  });
}
