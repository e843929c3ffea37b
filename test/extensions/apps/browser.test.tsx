import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import orders from '../../../examples/orders/server.js';
import { eventually, seriousViolations, textOf, useBrowser } from '../../support/browser.js';
import { HOSTILE, lab } from './lab.js';
import { HOSTS, openInBrowser, openInHost } from './surroundings.js';

const newPage = useBrowser();

const button = (view, name) => view.getByRole('button', { name, exact: true });

describe.each([['a browser', undefined], ...Object.entries(HOSTS)])('in %s', (_, host) => {
  async function open(server, what) {
    const opened = await (host ? openInHost : openInBrowser)(await newPage(), server, { ...what, ...host });
    const { view } = opened;
    return {
      ...opened,
      out: view.locator('#out'),
      body: view.locator('body'),
      click: (name) => button(view, name).click(),
    };
  }
  const openLab = (page, server = lab()) => open(server, { app: 'lab', tool: 'lab', input: { page } });

  test('every verb reaches its route with its values, and the tool does not run again', async () => {
    const server = lab();
    const { click, out } = await openLab('verbs', server);
    for (const verb of ['get', 'post', 'put', 'patch', 'delete']) {
      await click(verb);
      await textOf(out).toBe(`${verb.toUpperCase()} 税 & +`);
    }
    await click('relative');
    await textOf(out).toBe('GET relative');
    expect(server.runs()).toBe(host ? 1 : 0);
    expect(await out.evaluate((element) => [getComputedStyle(element).color, window.mine])).toEqual([
      'rgb(1, 2, 3)',
      '</script>',
    ]);
  });

  test('statuses, redirects, HX headers, hx-on and out-of-band swaps work as htmx defines them', async () => {
    const { click, out, view, body } = await openLab('replies');
    await click('nothing');
    await button(view, 'done').waitFor();
    await textOf(out).toBe('empty');
    for (const [name, text] of [
      ['invalid', 'not valid'],
      ['moved', 'GET moved'],
      ['trigger', 'fired'],
      ['oob', 'main'],
    ]) {
      await click(name);
      await textOf(out).toBe(text);
    }
    await button(view, 'seven').waitFor();
    await click('retarget');
    await textOf(view.locator('#other')).toBe('asidethere');
    await click('redirect');
    await textOf(body).toBe('GET redirected');
  });

  test('a failure shows a message and leaves the page as it was', async () => {
    const { click, out, view, cut } = await openLab('replies');
    const fails = async (name, message) => {
      await click(name);
      await textOf(view.getByRole('alert')).toMatch(message);
      await click('Dismiss');
    };
    await fails('missing', 'There is no page at /reply/missing.');
    await fails('refused', 'Out of stock.');
    await fails('crash', /^The server failed.*reference/);
    await fails('blank', '(503)');
    await cut();
    await fails('oob', 'could not be reached');
    await textOf(out).toBe('empty');
  });

  test('polling goes on, and a slow old response does not overwrite a newer one', async () => {
    const { click, out, view } = await openLab('timing');
    const polls = async () => Number(await view.locator('#poll').innerText());
    await click('old');
    await click('new');
    await textOf(out).toBe('GET new');
    const before = await polls();
    await eventually(polls).toBeGreaterThan(before + 12);
    await textOf(out).toBe('GET new');
  });

  test('hx-confirm asks, and sends only after a yes', async () => {
    const { click, out, page } = await openLab('confirm');
    await click('count');
    await click('Cancel');
    await click('count');
    await page.keyboard.press('Escape');
    await click('count');
    await click('OK');
    await textOf(out).toBe('1');
  });

  test('forms validate, submit on Enter but not within IME input, and upload files', async () => {
    const { click, out, view, page, body } = await openLab('forms');
    const text = view.getByLabel('text');
    await click('send');
    await eventually(() => text.evaluate((input) => input === document.activeElement)).toBe(true);
    const keys = await page.context().newCDPSession(page);
    await keys.send('Input.imeSetComposition', { text: 'ぜい', selectionStart: 2, selectionEnd: 2 });
    await keys.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
    await keys.send('Input.insertText', { text: '税' });
    await page.waitForTimeout(100);
    await textOf(out).toBe('empty');
    await text.press('Enter');
    await textOf(out).toBe('POST 税');
    await view
      .getByLabel('file')
      .setInputFiles({ name: '表.bin', mimeType: 'a/b', buffer: Buffer.from([0, 255, 13, 10]) });
    await click('upload');
    await textOf(out).toBe('表.bin 00ff0d0a');
    await click('plain post');
    await textOf(body).toBe('GET moved');
  });

  test('a plain GET form with one field submits on Enter', async () => {
    const { view, body } = await openLab('forms');
    await view.getByLabel('query').fill('a b');
    await view.getByLabel('query').press('Enter');
    await textOf(body).toBe('GET a b');
  });

  test('images, downloads, HX-Refresh and links stay within the app', async () => {
    const { click, view, page, body, heard } = await openLab('links');
    await eventually(() => view.getByAltText('pixel').evaluate((image) => image.naturalWidth)).toBe(1);
    const download = host ? undefined : page.waitForEvent('download');
    await view.getByText('save').click();
    if (download) expect(readFileSync(await (await download).path(), 'utf8')).toBe('a,税');
    else {
      const resource = { uri: 'file:///a.csv', mimeType: 'text/csv', blob: Buffer.from('a,税').toString('base64') };
      await eventually(() => heard('download')).toMatchObject([{ contents: [{ resource }] }]);
    }
    await textOf(view.locator('#loads')).toBe('1');
    await click('refresh');
    await view.locator('#loads', { hasText: '2' }).waitFor();
    await view.getByText('echo page').click();
    await textOf(body).toBe('GET linked');
  });

  test("users' text does not run", async () => {
    const { click, view, body } = await openLab('hostile');
    for (const name of ['jsx link', 'jsx button', 'tag link', 'tag button', 'question'])
      await view.getByText(name).click();
    await textOf(view.getByRole('dialog')).toContain('js:document');
    await click('Cancel');
    expect(await body.getAttribute('data-hit')).toBeNull();
    expect(await view.locator('img').count()).toBe(0);
  });

  test('two tables search, sort and page by themselves, and keep the keyboard where it was', async () => {
    const { view, page, body } = await openLab('tables');
    const [first, second] = [0, 1].map((at) => view.locator('.t-table').nth(at));
    const top = (table) => textOf(table.locator('tbody tr:first-child td:first-child'));
    await button(second, 'Next').click();
    await top(second).toBe('3');
    await button(first, 'Next').press('Enter');
    await top(first).toBe('21');
    await page.keyboard.press('Enter');
    await top(first).toBe('41');
    await button(first, 'N').click();
    await top(first).toBe('1');
    await page.keyboard.press('Enter');
    await top(first).toBe('45');
    await first.getByRole('searchbox').pressSequentially('row 2');
    await textOf(first.getByRole('status')).toBe('14 rows');
    await top(first).toBe('42');
    await page.keyboard.type('3');
    await top(first).toBe('23');
    await first.getByRole('searchbox').fill('onerror');
    await textOf(first.locator('td')).toBe(`31|${HOSTILE}`);
    await top(second).toBe('3');
    expect(await body.getAttribute('data-hit')).toBeNull();
  });

  test('tabs follow the arrow keys, and fetch a panel when it is shown', async () => {
    const { view } = await openLab('tabs');
    await textOf(view.getByRole('tabpanel')).toBe('first');
    await view.getByRole('tab', { name: 'One' }).press('ArrowRight');
    await textOf(view.getByRole('tabpanel')).toBe('GET second');
  });

  test('on the orders board a person adds an order, finds it and ships it', async () => {
    const customer = `Shop ${crypto.randomUUID().slice(0, 8)}`;
    const { view, click } = await open(orders, { app: 'orders', tool: 'orders_board', input: { status: 'closed' } });
    await textOf(view.getByRole('status')).toBe('1–8 of 24');
    await view.getByText('New order').click();
    await view.getByLabel('Customer').fill('x');
    await view.getByLabel('Product').selectOption('Tray');
    await view.getByLabel('Price').fill('4500');
    await click('Add order');
    await view.getByText('Give at least two letters.').waitFor();
    expect(await seriousViolations(view)).toEqual([]);
    await view.getByLabel('Customer').fill(customer);
    await view.getByLabel('Customer').press('Enter');
    await view.getByText('All orders').click();
    await view.getByRole('link', { name: 'Open' }).click();
    await view.locator('[aria-current=true]', { hasText: 'Open' }).waitFor();
    await view.getByRole('searchbox').fill(customer);
    await textOf(view.getByRole('status')).toBe('1 row');
    await view.locator('tbody a').click();
    await click('Mark shipped');
    await click('OK');
    await textOf(view.locator('#order .t-badge')).toBe('shipped');
  });
});

describe('what only a host does', () => {
  const openLab = async (page, host = {}) =>
    openInHost(await newPage(), lab(), { tool: 'lab', input: { page }, ...host });

  test('markup and routes reach the model, the chat, links and full screen', async () => {
    const { view, heard } = await openLab('host');
    for (const name of ['tell', 'message', 'outside', 'full', 'from route']) await view.getByText(name).click();
    await eventually(() => heard('link')).toMatchObject([
      { url: 'https://example.com/a' },
      { url: 'https://example.com/b' },
    ]);
    expect(await heard('context')).toMatchObject([
      { content: [{ text: 'Looked.' }] },
      { content: [{ text: 'Looked.\nSaved 税.' }] },
    ]);
    expect(await heard('message')).toMatchObject([
      { role: 'user', content: [{ text: 'Hello' }] },
      { content: [{ text: 'Next?' }] },
    ]);
    expect(await heard('mode')).toMatchObject([{ mode: 'fullscreen' }]);
  });

  test('what a host cannot do, and a page past the limit, are said', async () => {
    const { view } = await openLab('host', { capabilities: {}, context: {} });
    for (const [name, message] of [
      ['outside', 'cannot open https://example.com/a'],
      ['full', 'no full screen'],
      ['huge', '140,000 characters'],
    ]) {
      await view.getByText(name).click();
      await textOf(view.getByRole('alert')).toContain(message);
      await button(view, 'Dismiss').click();
    }
  });

  test('it opens at its size, then grows and shrinks with its content', async () => {
    const { view, heard } = await openLab('host');
    const height = async () => (await heard('size')).at(-1).height;
    await button(view, 'grow').click();
    await eventually(height).toBeGreaterThan(900);
    await button(view, 'shrink').click();
    await eventually(height).toBeLessThan(200);
    expect((await heard('size'))[0]).toMatchObject({ width: 640, height: 300 });
  });

  test("it follows the host's theme, colours and fonts, and a repeated result changes nothing", async () => {
    const { view, page } = await openLab('verbs');
    await button(view, 'put').click();
    await textOf(view.locator('#out')).toContain('PUT');
    await page.evaluate(async () => {
      await window.bridge.sendToolResult(window.result);
      const variables = { '--color-text-primary': 'rgb(200, 100, 50)', '--font-sans': 'Courier' };
      window.bridge.setHostContext({ theme: 'dark', styles: { variables } });
    });
    await eventually(() =>
      view.locator('body').evaluate((body) => {
        const { color, fontFamily, colorScheme } = getComputedStyle(body);
        return [color, fontFamily, colorScheme];
      }),
    ).toEqual(['rgb(200, 100, 50)', 'Courier', 'dark']);
    await textOf(view.locator('#out')).toContain('PUT');
  });

  test("a failed tool's message takes the place of the page", async () => {
    await textOf((await openLab('fails')).view.getByRole('alert')).toBe('No such page.');
  });
});

test.each(
  ['orders', 'sales'].flatMap((app) => [
    [app, 'light', 900],
    [app, 'dark', 900],
    [app, 'light', 320],
  ]),
)('the %s app in %s at %i px fits, and axe finds nothing serious', async (app, colorScheme, width) => {
  const { view } = await openInBrowser(await newPage({ colorScheme, viewport: { width, height: 800 } }), orders, {
    app,
  });
  expect(await seriousViolations(view)).toEqual([]);
  expect(await view.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
});
