// Links, forms and whole pages, in a frame that must never navigate and may not submit.
import { VIRTUAL_ORIGIN } from '../wire.js';
import { actionsOf, attachmentName, attempt, lastSegment, perform } from './common.js';
import { fetchThroughHost } from './companion.js';
import { heightReporter, host } from './frame.js';
import { htmx } from './htmx.js';

/** Stands in for `location.href`. */
export const address = { href: `${VIRTUAL_ORIGIN}/` };

export const resolve = (url: string): URL => new URL(url, address.href);

let navigating: AbortController | undefined;

export async function show(response: Response, download?: string | null): Promise<void> {
  perform(actionsOf(response));
  const outside = response.status >= 300 && response.status < 400 && response.headers.get('location');
  const name = attachmentName(response) ?? (response.ok ? download : undefined);
  if (outside) await host.openLink(outside);
  else if (name != null) await host.download(name || lastSegment(response.url), await response.blob());
  else if (response.status !== 204) {
    const text = await response.text();
    if (download != null || (!response.ok && !text)) throw new Error(`The request failed (${response.status}).`);
    address.href = response.url;
    const isHtml = response.headers.get('content-type')?.startsWith('text/html');
    await replaceBody(isHtml ? text : Object.assign(document.createElement('pre'), { textContent: text }).outerHTML);
  }
}

export async function replaceBody(text: string): Promise<void> {
  const { body } = document;
  await htmx.swap({ text, target: body, sourceElement: body, swap: 'innerHTML' });
  heightReporter.observe(body);
}

/** Does what the browser would on going to a URL. `download` is a link's attribute of that name. */
export function go(to: string, init?: RequestInit, download?: string | null): Promise<void> {
  return attempt(async () => {
    const url = resolve(to);
    if (url.protocol === 'data:' && download != null)
      return host.download(download || 'download', decodeDataUrl(url.href));
    if (url.origin !== VIRTUAL_ORIGIN) return host.openLink(url.href);
    navigating?.abort();
    navigating = new AbortController();
    // A write is never called off half way.
    await show(await fetchThroughHost(url.href, init ?? { signal: navigating.signal }), download);
    if (download == null) scrollToAnchor(url.hash);
  });
}

/** `fetch` could do this, but the host's policy forbids it. */
function decodeDataUrl(url: string): Blob {
  const [, type, base64, data = ''] = /^data:(.*?)(;base64)?,(.*)/s.exec(url) ?? [];
  return new Blob([base64 ? Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)) : decodeURIComponent(data)], {
    type,
  });
}

function scrollToAnchor(hash: string): void {
  if (hash.length > 1) document.getElementById(decodeURIComponent(hash.slice(1)))?.scrollIntoView();
  else scrollTo(0, 0);
}

type Submitter = HTMLButtonElement | HTMLInputElement;

const SUBMITTER = 'button:not([type=button],[type=reset]),input[type=submit],input[type=image]';

/** Without `allow-forms` the browser neither validates nor fires `submit`, so both are done here, always. */
function submit(form: HTMLFormElement, submitter: Submitter | null = null): void {
  if (!form.noValidate && !submitter?.formNoValidate && !form.reportValidity()) return;
  if (!form.dispatchEvent(new SubmitEvent('submit', { bubbles: true, cancelable: true, submitter }))) return;
  const setting = (name: string): string => submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? '';
  const fields = new FormData(form, submitter);
  const query = new URLSearchParams(
    [...fields].map(([name, value]) => [name, typeof value === 'string' ? value : value.name]),
  );
  const method = setting('method').toLowerCase();
  if (method === 'dialog') form.closest('dialog')?.close(submitter?.value);
  else if (method === 'post')
    void go(setting('action'), { method: 'POST', body: setting('enctype') === 'multipart/form-data' ? fields : query });
  else void go(Object.assign(resolve(setting('action')), { search: String(query) }).href);
}

export function interceptNavigation(): void {
  HTMLFormElement.prototype.requestSubmit = function (submitter) {
    submit(this, submitter as Submitter);
  };
  // On the window, so that htmx and the page's own listeners come first.
  addEventListener('click', (event) => {
    if (event.defaultPrevented || !(event.target instanceof Element)) return;
    const link = event.target.closest('a[href]');
    const button = event.target.closest<Submitter>(SUBMITTER);
    if (button?.form) submit(button.form, button);
    else if (link) {
      const href = link.getAttribute('href') ?? '';
      if (href.startsWith('#')) scrollToAnchor(href);
      else void go(href, undefined, link.getAttribute('download'));
    } else return;
    event.preventDefault();
  });
  addEventListener('keydown', (event) => {
    const input = event.target;
    // Safari ends a composition before its Enter arrives, and tells only by the key code.
    if (event.key !== 'Enter' || event.isComposing || event.keyCode === 229 || event.defaultPrevented) return;
    if (
      !(input instanceof HTMLInputElement) ||
      !input.form ||
      /^(?:submit|image|button|reset|file|color)$/.test(input.type)
    )
      return;
    event.preventDefault();
    const controls = [...input.form.elements];
    const button = controls.find((control) => control.matches(SUBMITTER)) as Submitter | undefined;
    if (button) button.click();
    else if (
      controls.filter((control) => control.matches('input:not([type=hidden],[type=checkbox],[type=radio])')).length ===
      1
    )
      submit(input.form);
  });
}
