// An app with a table of as many rows as the first argument says.
import { McpServer } from 'tsugite';
import { App, Table } from 'tsugite/apps';
import { jsx } from 'tsugite/apps/jsx-runtime';
import { serveHttp } from 'tsugite/http';

const WORDS = ['North', 'harbour', 'Café', '木工所', 'Studio', 'maple', 'Books', 'Örebro', 'School', 'pine', 'Mill'];
const scatter = (n) => Math.imul(n + 1, 0x9e3779b1) >>> 8;
const rows = Array.from({ length: Number(process.argv[2]) }, (_, n) => ({
  id: n + 1,
  customer: `${WORDS[scatter(n) % 11]} ${WORDS[scatter(n * 7) % 11]} ${scatter(n) % 9973}`,
  status: ['open', 'shipped', 'closed'][scatter(n) % 3],
  placed: new Date(Date.UTC(2020, 0, scatter(n) % 2000)),
  total: (scatter(n) % 100_000) / 100,
}));

const app = new App({ name: 'rows' });
app.get('/', (c) => c.html(jsx(Table, { rows })));
const server = new McpServer({ name: 'table' });
server.tool('rows', { app }, () => rows.length);
console.error((await serveHttp(server, { port: 0, pages: true })).url);
