import fc from 'fast-check';
import * as parts from 'tsugite/apps';
import { App, BarChart, Form, html, LineChart, readForm, Table } from 'tsugite/apps';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { HOSTILE } from './lab.js';

async function render(view, query = '', init?) {
  const app = new App({ name: 'a' }).all('/', async (c) => c.html(await view(c)));
  return (await app.request(`/?${query}`, init)).text();
}
const cells = (text) => [...text.matchAll(/<td[^>]*>(.*?)<\/td>/g)].map(([, cell]) => cell);

test("users' text stays text in every component", async () => {
  const { Alert, Badge, Button, Card, Progress, Stat, Tabs } = parts;
  const x = HOSTILE;
  const data = [{ label: x, value: 1 }];
  const text = await render(
    () => (
      <Card title={x} actions={x} class={x}>
        <Alert title={x} tone={x}>
          {x}
        </Alert>
        <Badge>{x}</Badge>
        <Button href={x} variant={x}>
          {x}
        </Button>
        <Progress label={x} value={x} />
        <Stat label={x} value={x} hint={x} />
        <Tabs label={x} tabs={[{ label: x, content: x, src: x }]} />
        <Table label={x} rows={[{ [x]: x }]} />
        <BarChart label={x} data={data} format={() => x} height={x} />
        <LineChart label={x} data={data} />
        <Form
          schema={z.object({ [x]: z.string().describe(x), e: z.enum([x]) })}
          action={x}
          values={{ [x]: x }}
          errors={{ [x]: x, '': x }}
        />
      </Card>
    ),
    `table_search=${encodeURIComponent(x)}`,
  );
  expect(text).toContain('&lt;img');
  expect(text).not.toMatch(/<img|<\/script|onerror="/);
});

test('a table gives the page that a full stable sort would', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: -5, max: 5 }), { minLength: 1, maxLength: 40 }),
      fc.boolean(),
      fc.nat(5),
      async (values, down, pick) => {
        const rows = values.map((value, at) => ({ at, value }));
        const page = pick % Math.ceil(rows.length / 7);
        const sorted = rows
          .toSorted((a, b) => (down ? b.value - a.value : a.value - b.value))
          .slice(page * 7, page * 7 + 7);
        const text = await render(
          () => <Table rows={rows} pageSize={7} />,
          `table_sort=value&table_order=${down ? 'desc' : 'asc'}&table_page=${page + 1}`,
        );
        expect(cells(text)).toEqual(sorted.flatMap(({ at, value }) => [`${at}`, `${value}`]));
      },
    ),
    { seed: 1 },
  );
});

test('a search is literal, and sees only the columns that are shown', async () => {
  const rows = [
    { name: 'a.c', secret: 'x' },
    { name: 'ABC', secret: 'y' },
  ];
  const found = async (query) => cells(await render(() => <Table rows={rows} columns={['name']} />, query));
  expect(await found('table_search=a.')).toEqual(['a.c']);
  expect(await found('table_search=abc')).toEqual(['ABC']);
  expect(await found('table_search=x')).toEqual([]);
  expect(await found('table_sort=secret&table_order=desc&table_page=99')).toEqual(['a.c', 'ABC']);
});

test('dates are shown and found in UTC', async () => {
  const rows = ['2026-01-02', '2026-11-30T04:05Z', 'never'].map((at) => ({ at: new Date(at) }));
  expect(cells(await render(() => <Table rows={rows} />))).toEqual(['2026-01-02', '2026-11-30 04:05 UTC', '']);
  expect(cells(await render(() => <Table rows={rows} />, 'table_search=04:05'))).toHaveLength(1);
});

test('a query function is given only a sort key that is a column', async () => {
  const asked = [];
  const rows = (query) => {
    asked.push(query);
    return { rows: [{ id: 1 }], total: 100 };
  };
  await render(() => <Table id="t" rows={rows} columns={['id']} />, 't_sort=id;DROP&t_page=2&t_search=+q+');
  expect(asked).toEqual([{ search: 'q', sort: undefined, offset: 20, limit: 20 }]);
});

test('a table works inside the html tag, and needs src in the reply to a write', async () => {
  const rows = [{ n: 1 }, { n: 2 }];
  expect(cells(await render(() => html`<div>${Table({ rows })}</div>`, 'table_sort=n&table_order=desc'))).toEqual([
    '2',
    '1',
  ]);
  await expect(render(() => <Table rows={rows} />, '', { method: 'POST' })).rejects.toThrow('needs src');
  expect(await render(() => <Table rows={rows} src="/rows?a=1" />, '', { method: 'POST' })).toContain(
    'hx-get="/rows?a=1&amp;',
  );
});

test('readForm converts what a browser posts, and names each wrong field', async () => {
  const schema = z.object({
    zip: z.string(),
    count: z.int().min(1),
    gift: z.boolean(),
    note: z.string().optional(),
    tags: z.array(z.enum(['a', 'b'])),
    at: z.date(),
    ship: z.object({ city: z.string() }),
  });
  const read = (body) =>
    readForm({ req: new Request('http://localhost', { method: 'POST', body: new URLSearchParams(body) }) }, schema);
  expect((await read('zip=0123&count=007&note=&tags=a&tags=b&at=2026-01-02T03:04&ship.city=奈良')).value).toEqual({
    zip: '0123',
    count: 7,
    gift: false,
    tags: ['a', 'b'],
    at: new Date('2026-01-02T03:04Z'),
    ship: { city: '奈良' },
  });
  const wrong = await read('zip=1&count=0&gift=on&at=2026-01-02T03:04');
  expect(wrong.errors).toEqual({ count: expect.stringContaining('1'), 'ship.city': 'This is required.' });
  expect(await render(() => <Form schema={schema} action="/" {...wrong} />)).toMatch(
    /value="0"[^>]*name="count"[^>]*aria-invalid="true"/,
  );
});

test.each([[[]], [[0, 0]], [[-3, null, 5]], [[1e-9, Number.NaN]], [[1e300, -1e300]]])(
  'charts draw %j with real numbers',
  async (values) => {
    const data = values.map((value) => ({ label: 'x', value }));
    expect(
      await render(() => (
        <div>
          <BarChart data={data} />
          <LineChart data={data} />
        </div>
      )),
    ).not.toMatch(/NaN|Infinity|undefined/);
  },
);
