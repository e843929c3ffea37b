// What one click on a table costs, through a host's companion call and from a browser.
import { httpClient, LEGACY } from './clients.mjs';
import { interleave, mapValues } from './measure.mjs';
import { commandOf } from './peers.mjs';
import { row, table } from './report.mjs';

const CLICKS = {
  page: 'table_page=40',
  'sort by number': 'table_sort=total&table_order=desc',
  'sort by text, middle page': 'table_sort=customer&table_page=MIDDLE',
  search: 'table_search=maple',
  'search, sort and page': 'table_search=o+2021&table_sort=customer&table_page=3',
};

export async function timeApps(wanted) {
  const heading = table(['Table click', 'Rows', 'In a host, ms', 'In a browser, ms', 'Reply, KB']);
  for (const count of [1000, 100_000]) {
    const clicks = Object.entries(CLICKS).filter(([title]) => wanted(`Table click: ${title}`));
    if (clicks.length === 0) return;
    const { url, headers, stop } = await httpClient(commandOf('table', count), LEGACY);
    for (const [title, query] of clicks) {
      const path = `/?${query.replace('MIDDLE', count / 40)}`;
      const params = { name: 'rows_page', arguments: { path, headers: { 'hx-request': 'true' } } };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
      const ways = {
        host: () => fetch(url, { method: 'POST', headers, body }),
        browser: () => fetch(new URL(`/apps/rows${path}`, url), { headers: { 'hx-request': 'true' } }),
      };
      let bytes = 0;
      const click = (send) => async () => {
        const start = performance.now();
        const text = await (await send()).text();
        if (!text.includes('<td')) throw new Error(`Wrong reply: ${text.slice(0, 300)}`);
        bytes = Math.max(bytes, Buffer.byteLength(text));
        return performance.now() - start;
      };
      const { host, browser } = await interleave(mapValues(ways, click), 9);
      heading();
      row([title, count, host, browser, bytes / 1000]);
    }
    await stop();
  }
}
