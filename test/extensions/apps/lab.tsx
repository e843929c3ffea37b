import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from 'tsugite';
import { App, BarChart, Button, html, Table, Tabs } from 'tsugite/apps';
import * as z from 'zod';
import { newServer } from '../../support/wire.js';

export const HOSTILE = `"'><img src=x onerror="document.body.dataset.hit=1"></script>`;

const PIXEL = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');
const out = { 'hx-target': '#out' };

const PAGES = {
  verbs: (
    <>
      {['get', 'post', 'put', 'patch', 'delete'].map((verb) => (
        <Button {...{ [`hx-${verb}`]: '/echo' }} hx-vals={{ text: '税 & +' }} {...out}>
          {verb}
        </Button>
      ))}
      <Button hx-get="echo?text=relative" {...out}>
        relative
      </Button>
    </>
  ),
  replies: (
    <>
      {[
        'invalid',
        'nothing',
        'moved',
        'retarget',
        'oob',
        'trigger',
        'redirect',
        'missing',
        'refused',
        'crash',
        'blank',
      ].map((name) => (
        <Button hx-post={`/reply/${name}`} {...out} hx-on:saved="this.textContent = event.detail.id">
          {name}
        </Button>
      ))}
      <p id="other" />
    </>
  ),
  timing: (
    <>
      <p id="poll" hx-get="/count" hx-trigger="every 50ms" />
      <Button hx-get="/echo?text=old&wait=400" hx-sync="#out:replace" {...out}>
        old
      </Button>
      <Button hx-get="/echo?text=new" hx-sync="#out:replace" {...out}>
        new
      </Button>
    </>
  ),
  confirm: (
    <Button hx-post="/count" hx-confirm="Sure?" {...out}>
      count
    </Button>
  ),
  forms: (
    <>
      <form hx-post="/echo" {...out}>
        <input name="text" aria-label="text" required />
        <button type="submit">send</button>
      </form>
      <form hx-post="/upload" hx-encoding="multipart/form-data" {...out}>
        <input type="file" name="file" aria-label="file" />
        <button type="submit">upload</button>
      </form>
      <form method="post" action="/reply/moved">
        <button type="submit">plain post</button>
      </form>
      <form action="/echo">
        <input name="text" aria-label="query" />
      </form>
    </>
  ),
  links: (
    <>
      <a href="/echo?text=linked">echo page</a>
      <a href="/file">save</a>
      <img src="/pixel" alt="pixel" />
      <Button hx-post="/reply/refresh">refresh</Button>
      <p id="loads" hx-get="/count" hx-trigger="load" />
    </>
  ),
  hostile: (
    <>
      <a href=" java	script:document.body.dataset.hit=1">jsx link</a>
      <Button hx-get="js:document.body.dataset.hit=1">jsx button</Button>
      {html`<a href="${'javascript:void(document.body.dataset.hit=1)'}">tag link</a><button hx-get="${'js:document.body.dataset.hit=1'}">tag button</button>`}
      <Button hx-get="/echo" hx-confirm="js:document.body.dataset.hit=1">
        question
      </Button>
      <BarChart label={HOSTILE} data={[{ label: HOSTILE, value: 1 }]} />
    </>
  ),
  host: (
    <>
      <Button mcp-tell="Looked.">tell</Button>
      <Button mcp-message="Hello">message</Button>
      <Button mcp-fullscreen>full</Button>
      <a href="https://example.com/a">outside</a>
      <Button hx-post="/reply/actions">from route</Button>
      <Button hx-get="/tall" {...out}>
        grow
      </Button>
      <Button hx-get="/echo" {...out}>
        shrink
      </Button>
      <Button hx-get="/huge" {...out}>
        huge
      </Button>
    </>
  ),
};

const numbers = Array.from({ length: 45 }, (_, n) => ({ n: n + 1, name: n === 30 ? HOSTILE : `row ${n + 1}` }));

/** A server with an app that has a page for each thing that htmx and a browser can do. */
export function lab() {
  const app = new App({
    name: 'lab',
    size: { width: 640, height: 300 },
    css: '#out{color:rgb(1,2,3)}',
    script: 'window.mine="</script>"',
  });
  let count = 0;
  app.get('/', (c) => {
    const page = c.req.query('page');
    if (page === 'tables') {
      return c.html(
        <>
          <Table label="First" rows={numbers} />
          <Table
            label="Second"
            pageSize={2}
            rows={async ({ offset, limit }) => ({ rows: numbers.slice(offset, offset + limit), total: 4 })}
          />
        </>,
      );
    }
    if (page === 'tabs')
      return c.html(
        <Tabs
          tabs={[
            { label: 'One', content: 'first' },
            { label: 'Two', src: '/echo?text=second' },
          ]}
        />,
      );
    return c.html(
      <main>
        {PAGES[page]}
        <div id="out">empty</div>
      </main>,
    );
  });
  app.all('/echo', async (c) => {
    const { text = '', wait = 0 } = { ...c.req.query(), ...(await c.req.parseBody()) };
    await sleep(Number(wait));
    return c.html(
      <p>
        {c.req.method} {text}
      </p>,
    );
  });
  app.all('/count', (c) => c.html(String(++count)));
  app.post('/upload', async (c) => {
    const { file } = await c.req.parseBody();
    return c.html(
      <p>
        {file.name} {Buffer.from(await file.arrayBuffer()).toString('hex')}
      </p>,
    );
  });
  app.get('/file', (c) =>
    c.body('a,税', 200, { 'content-type': 'text/csv', 'content-disposition': 'attachment; filename="a.csv"' }),
  );
  app.get('/pixel', (c) => c.body(PIXEL, 200, { 'content-type': 'image/gif' }));
  app.get('/tall', (c) => c.html(<div style="height:900px" />));
  app.get('/huge', (c) => c.html('x'.repeat(140_000)));
  const replies = {
    invalid: (c) => c.html('not valid', 422),
    nothing: (c) => c.body(null, 204, { 'HX-Trigger': '{"saved":{"id":"done"}}' }),
    moved: (c) => c.redirect('/echo?text=moved', 303),
    retarget: (c) => c.html('<b>there</b>', 200, { 'HX-Retarget': '#other', 'HX-Reswap': 'beforeend' }),
    oob: (c) => c.html('main<p id="other" hx-swap-oob="true">aside</p>'),
    trigger: (c) => c.html('fired', 200, { 'HX-Trigger': '{"saved":{"id":"seven"}}' }),
    redirect: (c) => c.body(null, 200, { 'HX-Redirect': '/echo?text=redirected' }),
    refresh: (c) => c.body(null, 200, { 'HX-Refresh': 'true' }),
    blank: (c) => c.body(null, 503),
    missing: (c) => c.notFound(),
    refused: () => {
      throw new ToolError('Out of stock.');
    },
    crash: () => {
      throw new Error('password=secret');
    },
    actions: (c) => {
      c.var.mcp.tellModel('Saved 税.');
      c.var.mcp.sendMessage('Next?');
      c.var.mcp.openLink('https://example.com/b');
      return c.body(null, 204);
    },
  };
  app.post('/reply/:name', (c) => replies[c.req.param('name')](c));
  const server = newServer();
  let runs = 0;
  server.tool('lab', { input: z.object({ page: z.string() }), app }, ({ page }) => {
    if (page === 'fails') throw new ToolError('No such page.');
    return ++runs;
  });
  return Object.assign(server, { runs: () => runs });
}
