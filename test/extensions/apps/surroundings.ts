import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { build } from 'esbuild';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../support/processes.js';
import { listening } from '../../support/wire.js';

const STRICT = 'allow-scripts';
const LENIENT = 'allow-scripts allow-forms allow-same-origin';

export const HOSTS = {
  'a host with scripts alone, by srcdoc': { sandbox: STRICT },
  'a host with scripts alone, by blob:, that drops _meta and structuredContent': {
    sandbox: STRICT,
    blob: true,
    drops: true,
  },
  'a host with forms and same-origin, by srcdoc, that drops _meta and structuredContent': {
    sandbox: LENIENT,
    drops: true,
  },
  'a host with forms and same-origin, by blob:': { sandbox: LENIENT, blob: true },
};

let script: Promise<string>;

export async function openInBrowser(page, server, { app, input = {} }) {
  const url = await listening(server, { pages: true });
  await page.goto(new URL(`/apps/${app}/?${new URLSearchParams(input)}`, url).href);
  return { page, view: page.mainFrame(), cut: () => page.route('**', (route) => route.abort()) };
}

export async function openInHost(
  page,
  server,
  { tool, input = {}, sandbox = STRICT, blob = false, drops = false, ...host },
) {
  script ??= build({
    entryPoints: [`${import.meta.dirname}/host-page.ts`],
    bundle: true,
    write: false,
    minify: true,
  }).then(({ outputFiles }) => outputFiles[0].text);
  const code = await script;
  const site = createServer((request, response) =>
    request.url === '/host.js'
      ? response.end(code)
      : response
          .setHeader('content-type', 'text/html')
          .end('<!doctype html><link rel="icon" href="data:,"><script src="/host.js"></script><body style="margin:0">'),
  ).listen(0, '127.0.0.1');
  await once(site, 'listening');
  const client = new Client({ name: 'host', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(await listening(server))));
  const requests = [];
  onTestFinished(async () => {
    site.close().closeAllConnections();
    await client.close();
    expect(requests).toEqual([]);
  });
  let connected = true;
  const callTool = async ({ name, arguments: args }) => {
    if (!connected) throw new Error('The server could not be reached.');
    const result = await client.callTool({ name, arguments: args });
    return drops ? { content: result.content, isError: result.isError } : result;
  };
  await page.exposeFunction('callTool', callTool);
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  page.on('request', (request) => /^(?:blob|data):/.test(request.url()) || requests.push(request.url()));
  const uri = (await client.listTools()).tools.find(({ name }) => name === tool)._meta.ui.resourceUri;
  await page.evaluate((given) => window.showApp(given), {
    html: (await client.readResource({ uri })).contents[0].text,
    result: await callTool({ name: tool, arguments: input }),
    input,
    sandbox,
    blob,
    capabilities: { openLinks: {}, downloadFile: {}, serverTools: {} },
    context: { theme: 'light', availableDisplayModes: ['inline', 'fullscreen'] },
    ...host,
  });
  const view = await until(() => page.frames().find((frame) => /^(?:blob:|about:srcdoc)/.test(frame.url())));
  const heard = (kind) => page.evaluate((wanted) => window.heard.filter((one) => one.kind === wanted), kind);
  const cut = () => {
    connected = false;
  };
  return { page, view, heard, cut };
}
