// Each feature at a small and a large size, beside a plain call.
import { fileURLToPath } from 'node:url';
import { httpClient, MODERN, stdioClient } from './clients.mjs';
import { ADD, serverFile } from './peers.mjs';
import { interleave, rate, row, table } from './report.mjs';

const BUN = fileURLToPath(new URL('../node_modules/.bin/bun', import.meta.url));
const read = (uri) => ({ method: 'resources/read', params: { uri }, expected: 'text 42' });

const _meta = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
const asking = (name) => ({ method: 'tools/call', params: { name, _meta }, expected: '"true"', asks: true });

/** The feature, its sizes, and the request for a size. Each asks for what was registered last. */
const FEATURES = {
  'A call among tools': ['tools', [20, 2000], () => ADD],
  'A call with a plain JSON Schema': ['plain', [1], () => ADD],
  'A read among resources': ['resources', [1000, 10_000], (size) => read(`doc://items/${size - 1}`)],
  'A read among templates': ['templates', [100, 1000], (size) => read(`doc://kind${size - 1}/42`)],
  'A prompt among prompts': [
    'prompts',
    [100, 1000],
    (size) => ({
      method: 'prompts/get',
      params: { name: `p${size - 1}`, arguments: { code: 'x42' } },
      expected: 'x42',
    }),
  ],
  'A call through middleware': ['middleware', [1, 10], () => ADD],
  'A call through mounts': ['mounts', [1, 10], () => ADD],
  'A call that sets and gets state': ['state', [1], () => ADD],
  'A call with a question and its answer': ['questions', [1], () => asking('ask')],
  'The same with replay': ['questions', [1], () => asking('replayed')],
};

const command = (transport, size, feature, runtime = process.execPath) => [
  runtime,
  serverFile('features'),
  transport,
  size,
  feature,
];

export async function timeFeatures(wanted) {
  const heading = table(['Feature', 'How many', 'stdio calls/s', 'To a plain call']);
  for (const [title, [feature, sizes, request]] of Object.entries(FEATURES)) {
    if (!wanted(`Feature: ${title}`)) continue;
    const rates = await interleave(['plain', ...sizes], (size) =>
      size === 'plain'
        ? rate(stdioClient(command('stdio', 20, 'tools'), MODERN), ADD, 64)
        : rate(stdioClient(command('stdio', size, feature), MODERN), request(size), 64),
    );
    heading();
    for (const size of sizes) row([title, size, rates[size], `${(rates[size] / rates.plain).toFixed(2)}×`]);
  }
  if (!wanted('Feature: adapters')) return;
  const adapters = {
    '`serveHttp` on Node': command('http', 20, 'tools'),
    '`toFetch` on Node, under Hono': command('fetch', 20, 'tools'),
    '`toFetch` on Bun': command('fetch', 20, 'tools', BUN),
  };
  const rates = await interleave(Object.keys(adapters), (name) => rate(httpClient(adapters[name], MODERN), ADD, 16));
  table(['Adapter', 'HTTP calls/s', 'Ratio'])();
  for (const [name, figure] of Object.entries(rates))
    row([name, figure, `${(figure / Object.values(rates)[0]).toFixed(2)}×`]);
}
