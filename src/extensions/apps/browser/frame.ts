// The frame's look and size, and what it asks of the host.
import type { McpUiHostCapabilities, McpUiHostContext } from '@modelcontextprotocol/ext-apps/app-bridge';
import { type Surroundings, webUrl } from './common.js';
import { toBase64 } from './companion.js';
import { notify, on, request } from './host.js';
import { config } from './htmx.js';

/** How many of the things that the model was told are repeated. Each update replaces the one before. */
const MOST_TOLD = 20;

const root = document.documentElement;
const fonts = document.head.appendChild(document.createElement('style'));
const context: McpUiHostContext = {};
const told: string[] = [];
let capabilities: McpUiHostCapabilities = {};

function follow(changes: McpUiHostContext): void {
  if (changes.styles) for (const name in context.styles?.variables) root.style.removeProperty(name);
  const { theme, styles, displayMode } = Object.assign(context, changes);
  if (theme) root.style.colorScheme = root.dataset.theme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? null);
  if (changes.styles) fonts.textContent = styles?.css?.fonts ?? '';
  root.dataset.mode = displayMode ?? 'inline';
}

export async function connect(): Promise<void> {
  on('ui/notifications/host-context-changed', follow);
  const hello = await request<{ hostCapabilities?: McpUiHostCapabilities; hostContext?: McpUiHostContext }>(
    'ui/initialize',
    {
      protocolVersion: '2026-01-26',
      appInfo: { name: config.name, version: '1' },
      appCapabilities: { availableDisplayModes: ['inline', 'fullscreen'] },
    },
  );
  capabilities = hello.hostCapabilities ?? {};
  follow(hello.hostContext ?? {});
  notify('ui/notifications/initialized');
  const room = (context.containerDimensions ?? {}) as { width?: number; maxWidth?: number };
  const { width, height } = config.size ?? {};
  if (width || height) {
    notify('ui/notifications/size-changed', {
      width: width && Math.min(width, room.width ?? room.maxWidth ?? width),
      height,
    });
  }
}

let reported: number | undefined;

/** The body's height, and not the document's, which is never less than the frame's and so could only grow. */
export const heightReporter = new ResizeObserver(() => {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  if (height !== reported) notify('ui/notifications/size-changed', { height });
  reported = height;
});

async function askHost(able: unknown, what: string, method: string, params: object): Promise<void> {
  if (!able) throw new Error(`This host cannot ${what}.`);
  if ((await request<{ isError?: boolean }>(method, params)).isError) throw new Error(`The host declined to ${what}.`);
}

export const host: Surroundings = {
  async tellModel(text) {
    told.push(text);
    const content = [{ type: 'text', text: told.slice(-MOST_TOLD).join('\n') }];
    // The person's action has worked either way, and older hosts take this without declaring it.
    await request('ui/update-model-context', { content }).catch(() => {});
  },
  sendMessage: (text) =>
    askHost(true, 'send the message', 'ui/message', { role: 'user', content: [{ type: 'text', text }] }),
  openLink: (url) => askHost(capabilities.openLinks, `open ${url}`, 'ui/open-link', { url: webUrl(url) }),
  async download(name, body) {
    const blob = typeof body === 'string' ? new Blob([body], { type: 'text/plain' }) : body;
    const resource = {
      uri: `file:///${encodeURIComponent(name)}`,
      mimeType: blob.type || undefined,
      blob: await toBase64(blob),
    };
    await askHost(capabilities.downloadFile, 'save files', 'ui/download-file', {
      contents: [{ type: 'resource', resource }],
    });
  },
  async fullscreen() {
    const mode = context.displayMode === 'fullscreen' ? 'inline' : 'fullscreen';
    if (!context.availableDisplayModes?.includes(mode)) throw new Error('This host has no full screen.');
    follow({ displayMode: (await request<{ mode: typeof mode }>('ui/request-display-mode', { mode })).mode });
  },
};
