// The script of the document that a host shows in a frame.
import { FIRST_PAGE, VIRTUAL_ORIGIN } from '../wire.js';
import { attempt, start } from './common.js';
import { callCompanion, dataUrl, fetchThroughHost, type ToolResult, textOf, toResponse } from './companion.js';
import { connect, host } from './frame.js';
import { on } from './host.js';
import { htmx, type RequestContext } from './htmx.js';
import { address, go, interceptNavigation, replaceBody, resolve, show } from './navigation.js';

start(host);
interceptNavigation();

// History throws under srcdoc. A host may keep a call waiting while it asks the person to approve it.
Object.assign(htmx.config, { history: false, defaultTimeout: 5 * 60_000 });

htmx.registerExtension('tsugite-view', {
  htmx_config_request(_, { ctx }) {
    const url = resolve(ctx.request.action ?? '');
    ctx.request.action = url.href;
    ctx.request.headers['HX-Current-URL'] = address.href;
    if (url.origin === VIRTUAL_ORIGIN) ctx.fetch = fetchThroughHost;
  },
  htmx_after_request(_, { ctx }) {
    const { status = 0, headers } = ctx.response ?? {};
    const outside = status >= 300 && status < 400 ? headers?.get('location') : undefined;
    const to = ctx.hx.refresh === 'true' ? address.href : (ctx.hx.redirect ?? outside);
    if (to) void go(to);
    else followHistory(ctx);
    return !to;
  },
  htmx_before_swap(_, { tasks = [] }) {
    for (const { fragment } of tasks) for (const image of fragment.querySelectorAll('img[src]')) void loadImage(image);
  },
});

function followHistory({ hx, push, replace, response }: RequestContext): void {
  const to = String(hx.pushurl ?? hx.replaceurl ?? push ?? replace ?? false);
  if (to !== 'false') address.href = resolve(to === 'true' ? (response?.raw.url ?? '') : to).href;
}

/** The frame has no network, so an image from one of the app's routes comes through the host too. */
async function loadImage(image: Element): Promise<void> {
  const source = image.getAttribute('src') ?? '';
  if (!source || /^(?:[a-z][\w+.-]*:|\/\/)/i.test(source)) return;
  image.removeAttribute('src');
  await attempt(async () => {
    const response = await fetchThroughHost(resolve(source).href);
    if (response.ok) image.setAttribute('src', await dataUrl(await response.blob()));
  });
}

function showMessage(text: string, tone: string): Promise<void> {
  const box = Object.assign(document.createElement('div'), { className: 't-alert', role: 'alert', textContent: text });
  box.dataset.tone = tone;
  return replaceBody(box.outerHTML);
}

let input: Record<string, unknown> = {};
let shown = false;

on<{ arguments?: typeof input }>('ui/notifications/tool-input', (params) => {
  input = params.arguments ?? {};
});

on<{ reason?: string }>('ui/notifications/tool-cancelled', ({ reason }) => {
  if (!shown) void showMessage(`The call was cancelled.${reason ? ` ${reason}` : ''}`, 'neutral');
});

on<ToolResult>('ui/notifications/tool-result', async (result) => {
  // Hosts may send it again, and also pass on the companions' results. Neither may undo what the person has done.
  if (shown) return;
  shown = true;
  try {
    if (result.isError) throw new Error(textOf(result));
    const page = result._meta?.[FIRST_PAGE];
    await show(typeof page === 'string' ? toResponse(page) : await callCompanion({ input }));
  } catch (error) {
    await showMessage((error as Error).message, 'danger');
  }
});

addEventListener('DOMContentLoaded', () => void attempt(connect));
