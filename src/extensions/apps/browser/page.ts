// The script of a page that a browser loads over HTTP.
import { rebase } from '../wire.js';
import { perform, start, webUrl } from './common.js';
import { config, htmx } from './htmx.js';

const base = config.base ?? '';

start({
  tellModel() {},
  sendMessage() {
    throw new Error('There is no chat here. Open this app in an assistant to send it a message.');
  },
  openLink: (url) => open(webUrl(url), '_blank', 'noopener'),
  download(name, body) {
    const href = URL.createObjectURL(new Blob([body]));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
  fullscreen: () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
});

const URL_ATTRIBUTES = ['href', 'action', 'formaction', 'src'];

function rebaseWithin(root: ParentNode): void {
  for (const name of URL_ATTRIBUTES) {
    for (const element of [root, ...root.querySelectorAll(`[${name}^="/"]`)]) {
      const url = element instanceof Element ? element.getAttribute(name) : null;
      if (url && rebase(url, base) !== url) (element as Element).setAttribute(name, rebase(url, base));
    }
  }
}

new MutationObserver((changes) => {
  for (const { addedNodes, target, attributeName } of changes) {
    for (const node of attributeName ? [target] : addedNodes) if (node instanceof Element) rebaseWithin(node);
  }
}).observe(document, { childList: true, subtree: true, attributeFilter: URL_ATTRIBUTES });

// Going back loads the page anew, so that a route that renders a fragment still gets its document.
htmx.config.history = 'reload';
htmx.registerExtension('tsugite-page', {
  htmx_config_request(_, { ctx }) {
    ctx.request.action = rebase(ctx.request.action ?? '', base);
    for (const kind of ['push', 'replace'] as const) {
      const url = ctx[kind];
      if (typeof url === 'string') ctx[kind] = rebase(url, base);
    }
    ctx.fetch = (url, init) =>
      fetch(url, init).catch((error: unknown) => {
        throw error instanceof TypeError ? new Error('The server could not be reached.') : error;
      });
  },
  htmx_before_swap(_, { tasks = [] }) {
    for (const { fragment } of tasks) rebaseWithin(fragment);
  },
});

addEventListener('DOMContentLoaded', () => perform(config.actions ?? []));
