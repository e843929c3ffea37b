import { once } from 'node:events';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { eventually, seriousViolations, textOf, useBrowser } from '../support/browser.js';
import { BIN, folderWith, launch, ROOT, tsugite, until, urlOf } from '../support/processes.js';
import { listening, MODERN, newServer } from '../support/wire.js';

const ORDERS = 'examples/orders/server.tsx';
const published = (name, ...args) => [
  '--',
  process.execPath,
  join(ROOT, `node_modules/@modelcontextprotocol/${name}/dist/index.js`),
  ...args,
];

const SERVER = `
  import { image, McpServer } from 'tsugite';
  import * as z from 'zod';
  import { greeting } from './lib/words.js';
  const server = new McpServer({ name: '<img src=x>' });
  server.tool('greet', { input: z.object({ name: z.string(), times: z.number().optional() }), annotations: { readOnlyHint: true } }, ({ name, times }) => {
    console.log('greeting now');
    return [greeting, name, times].join(' ');
  });
  server.tool('order', {}, async (_, ctx) => (await ctx.ask('How many?', z.object({ count: z.int(), gift: z.boolean() }))) ?? 'none');
  server.tool('slow', {}, (_, ctx) => new Promise((resolve) => {
    ctx.progress(1, 4, 'a quarter');
    ctx.signal.onabort = () => resolve(console.error('was cancelled'));
  }));
  server.tool('picture', {}, () => image('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'image/gif'));
  server.tool('extend', {}, () => void server.tool('added', {}, () => 1));
  server.tool('die', {}, () => new Promise(() => setTimeout(() => { throw new Error('boom'); })));
  server.prompt('style', { input: z.object({ tone: z.enum(['formal', 'friendly', 'curt']) }) }, ({ tone }) => 'Be ' + tone);
  server.resource('notes://{id}', {}, ({ id }) => 'note ' + id);
  export default server;`;

const project = () => folderWith({ 'server.ts': SERVER, 'lib/words.ts': "export const greeting = 'Hello';" }, ['zod']);

async function startHost(args, cwd = ROOT) {
  const host = launch(process.execPath, [BIN, 'dev', '--port', '0', ...args], { cwd });
  onTestFinished(async () => {
    host.child.kill();
    await host.exited;
  });
  return urlOf(host);
}

describe('in a browser', () => {
  const newPage = useBrowser();

  async function open(args, cwd?) {
    const page = await newPage({
      viewport: { width: 1400, height: 900 },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    const url = await startHost(args, cwd);
    await page.goto(url);
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    const pick = (name) => page.locator('aside nav').getByTitle(name, { exact: true }).click();
    const call = (name) => pick(name).then(() => click('Call'));
    const log = page.locator('.rows button');
    const logged = async (text) => {
      await page.getByLabel('Filter the log').fill(text);
      await log.first().waitFor();
      return log;
    };
    return {
      page,
      url,
      click,
      pick,
      call,
      logged,
      model: page.getByLabel('What the model reads'),
      app: page.frameLocator('iframe'),
    };
  }

  test('a person calls a tool by form and as JSON, reruns it, and finds it in the log', async () => {
    const { page, click, model, logged, call } = await open(['server.ts'], project());
    await page.getByLabel('name').fill('<b>Ann</b>');
    await page.getByLabel('times').fill('2');
    await click('Call');
    await textOf(model).toContain('Hello <b>Ann</b> 2');
    await page.getByLabel('Raw JSON').check();
    await page.getByLabel('Arguments as JSON').fill('{"times":1}');
    await click('Call');
    await textOf(model).toContain('Invalid arguments');
    await page.getByLabel('History').getByRole('button').last().click();
    await click('Run again');
    await eventually(() => page.getByLabel('History').getByRole('button').count()).toBe(3);
    await textOf(await logged('greeting now')).toContain('STDERR');
    await (await logged('tools/call greet')).first().click();
    await textOf(page.getByLabel('Message', { exact: true })).toMatch(/"times": 2.*SERVER → AI · \d+ ms.*Hello/s);
    await page.getByRole('button', { name: 'Copy', exact: true }).first().click();
    expect(JSON.parse(await page.evaluate(() => navigator.clipboard.readText())).method).toBe('tools/call');
    expect(await page.locator('img').count()).toBe(0);
    expect(await seriousViolations(page)).toEqual([]);
    await call('picture');
    await eventually(() => model.locator('img').evaluate((image) => image.naturalWidth)).toBe(1);
  });

  test.each(['2025-06-18', MODERN])('%s: questions, progress, cancellation and a changing list', async (protocol) => {
    const { page, click, call, pick, model, logged } = await open(['server.ts'], project());
    await pick('order');
    await page.getByLabel('Protocol revision').selectOption(protocol);
    await logged(protocol);
    await call('order');
    await page.getByLabel('count').fill('3');
    await page.getByLabel('gift').selectOption('true');
    await click('Accept');
    await textOf(model).toContain('{"count":3,"gift":true}');
    await call('slow');
    await page.locator('main').getByText('a quarter').waitFor();
    await click('Cancel');
    await textOf(await logged('was cancelled')).toContain('STDERR');
    await call('extend');
    await pick('added');
  });

  test('prompts complete, and templates are read', async () => {
    const { page, click, pick, model } = await open(['server.ts'], project());
    await pick('style');
    await page.getByLabel('tone').fill('f');
    await eventually(() => page.locator('datalist option').evaluateAll((all) => all.map(({ value }) => value))).toEqual(
      ['formal', 'friendly'],
    );
    await page.getByLabel('tone').fill('curt');
    await click('Get');
    await textOf(model).toContain('Be curt');
    await pick('notes://{id}');
    await page.getByLabel('Arguments').getByLabel('id').fill('a b');
    await click('Read');
    await textOf(model).toContain('note a b');
  });

  test('a save shows at once and keeps the form; a syntax error or crash names its line, and the next save recovers', async () => {
    const cwd = project();
    const { page, click, call, model } = await open(['server.ts'], cwd);
    const save = (text) => {
      writeFileSync(join(cwd, 'lib/words.tmp'), text);
      renameSync(join(cwd, 'lib/words.tmp'), join(cwd, 'lib/words.ts'));
    };
    const problem = page.locator('main > .problem');
    await page.getByLabel('name').fill('Ann');
    await click('Call');
    await textOf(model).toContain('Hello Ann');
    save("export const greeting = 'Hi';");
    await textOf(model).toContain('Hi Ann');
    save('\nexport const greeting = ;');
    await textOf(problem).toContain('lib/words.ts:2');
    save("export const greeting = 1;\n\nthrow new Error('at load');");
    await textOf(problem).toMatch(/at load.*words\.ts:3/s);
    save("export const greeting = 'Back';");
    await textOf(model).toContain('Back Ann');
    expect([await page.getByLabel('name').inputValue(), await problem.count()]).toEqual(['Ann', 0]);
    await call('die');
    await textOf(problem).toMatch(/exited with code 1.*boom.*server\.ts:\d+/s);
  });

  test('a click in the orders board is a companion call in the log, and a saved log opens again', async () => {
    const { page, click, app, model, logged } = await open([ORDERS]);
    await page.getByLabel('Drop _meta').check();
    await page.getByLabel('status').selectOption('open');
    await click('Call');
    await textOf(model).toContain('"count":8');
    await app.getByText('#1048').click();
    await app.getByText('Mark shipped').click();
    await app.getByRole('button', { name: 'OK' }).click();
    await textOf(model).toContain('The user marked order 1048 as shipped.');
    await textOf((await logged('tools/call orders_board_action')).locator('.direction')).toBe(
      'APP → HOST|AI → SERVER|SERVER → AI|HOST → APP',
    );
    await click('Dark');
    await eventually(() => app.locator('html').getAttribute('data-theme')).toBe('dark');
    await page.getByLabel('Width of apps').selectOption('320');
    await eventually(() => app.locator('html').evaluate(() => innerWidth)).toBe(320);
    await page.getByLabel('Filter the log').fill('');
    const [download] = await Promise.all([page.waitForEvent('download'), click('Save')]);
    const saved = await download.path();
    expect(await tsugite(['replay', saved, ORDERS, '--yes'])).toMatchObject({ code: 0 });
    await textOf(await (await open([saved])).logged('orders_board_action')).toContain('/orders/1048/ship');
  });

  test('an app gets no eval, no origin and no way to the host but the bridge', async () => {
    const server = newServer();
    const probe = `<button onclick="go()">go</button><pre></pre><script>
      const attempt = async (work) => { try { await work(); return 'yes'; } catch { return 'no'; } };
      async function go() {
        const host = 'localhost:' + location.port;
        document.querySelector('pre').textContent = [
          await attempt(() => eval('1')), await attempt(() => document.cookie), await attempt(() => parent.document.title),
          await attempt(() => new Promise((onopen, onerror) => Object.assign(new WebSocket('ws://' + host), { onopen, onerror }))),
          await attempt(async () => { if (!(await fetch('/mcp', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })).ok) throw 1; }),
        ].join();
      }</script>`;
    const meta = {
      ui: { csp: { connectDomains: ['ws://localhost:*', 'http://127.0.0.1:*', "x; script-src 'unsafe-eval'"] } },
    };
    server.resource('ui://probe', { mimeType: 'text/html;profile=mcp-app', meta }, () => probe);
    server.tool('probe', { meta: { ui: { resourceUri: 'ui://probe' } } }, () => 'shown');
    const { page, click, app } = await open([await listening(server)]);
    await click('Call');
    await app.getByText('go', { exact: true }).click();
    await textOf(app.locator('pre')).toBe('no,no,no,no,no');
    await page.getByLabel('Lenient sandbox').check();
    await page.locator('iframe[sandbox*=forms]').waitFor();
    await app.getByText('go', { exact: true }).click();
    await textOf(app.locator('pre')).toBe('yes,yes,no,no,no');
  });

  test('it works on server-everything', async () => {
    const { page, pick, call, click, model } = await open(published('server-everything'));
    await pick('get-sum');
    await page.getByLabel('a number').fill('40');
    await page.getByLabel('b number').fill('2');
    await click('Call');
    await textOf(model).toContain('is 42');
    await call('get-tiny-image');
    await eventually(() => model.locator('img').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
    await pick('trigger-sampling-request');
    await page.getByLabel('prompt string').fill('Say it');
    await click('Call');
    await page.getByLabel('reply').fill('Said by a person');
    await page.getByLabel('reply').press('Enter');
    await textOf(model).toContain('Said by a person');
  });

  test('it shows the app of server-basic-vanillajs', async () => {
    const { page, click, app, model } = await open(published('server-basic-vanillajs', '--stdio'));
    await click('Call');
    const time = app.locator('#server-time');
    await textOf(time).toMatch(/^\d{4}-/);
    const first = await time.innerText();
    await app.getByRole('button', { name: 'Get Server Time' }).click();
    await textOf(time).not.toBe(first);
    await app.getByRole('button', { name: 'Send Message' }).click();
    await textOf(model).toContain('chat message from the app');
    await app.getByRole('button', { name: 'Open Link' }).click();
    await page.getByText('The app asks to open').waitFor();
  });

  test('with 1,000 tools and 50,000 log lines it draws only the rows in sight', async () => {
    const code = `import { McpServer } from 'tsugite'; const server = new McpServer({ name: 'big' });
      for (let n = 0; n < 1000; n++) server.tool('tool_' + n, {}, () => n);
      for (let n = 0; n < 50_000; n++) console.error('line ' + n);
      export default server;`;
    const { page, call, model, logged } = await open(['big.ts'], folderWith({ 'big.ts': code }));
    await page.getByLabel('Search tools').fill('_987');
    await call('tool_987');
    await textOf(model).toContain('987');
    await textOf(page.getByLabel('Log', { exact: true }).getByRole('status')).toMatch(/^50,0/);
    expect(await page.locator('.rows button').count()).toBeLessThan(100);
    await textOf(page.locator('.rows button').last()).toMatch(/SERVER → AI.*tool_987/s);
    await page.locator('.rows').evaluate((rows) => rows.scrollTo(0, rows.scrollHeight / 2));
    await page.getByText('line 25000').waitFor();
    await textOf((await logged('line 31415')).locator('.gist')).toBe('line 31415');
  });
});

test('a real host reaches a file at /mcp, across a restart, and is recorded', async () => {
  const cwd = project();
  const endpoint = `${await startHost(['server.ts', '--log', 'log'], cwd)}mcp`;
  const greet = async (protocol) =>
    (await tsugite(['call', endpoint, 'greet', 'name=Ann', '--protocol', protocol])).stdout;
  expect(await greet('2025-06-18')).toBe('Hello Ann \n');
  expect((await tsugite(['call', endpoint, 'order'], { input: '2\ny\n' })).stdout).toBe('{"count":2,"gift":true}\n');
  expect(await tsugite(['replay', 'log', 'server.ts', '--yes'], { cwd })).toMatchObject({ code: 0 });
  writeFileSync(join(cwd, 'lib/words.ts'), "export const greeting = 'Hi';");
  await until(async () => (await greet(MODERN)) === 'Hi Ann \n');
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toContain('Hello Ann');
});

test('other names and other pages are refused, and a busy port is explained', async () => {
  const url = await startHost([ORDERS]);
  const { port, origin } = new URL(url);
  const status = async (path, headers) =>
    (await once(request(`${origin}${path}`, { headers }).end(), 'response'))[0].resume().statusCode;
  expect(await status('/', { host: `rebound.example:${port}` })).toBe(403);
  expect(await status('/mcp', { origin: `http://127.0.0.1:${port}` })).toBe(403);
  for (const from of [undefined, 'null', 'http://localhost:1', `http://127.0.0.1:${port}`])
    await expect(once(new WebSocket(url, { origin: from }), 'open')).rejects.toThrow('403');
  expect(await tsugite(['dev', ORDERS, '--port', port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  });
});
