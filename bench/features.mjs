// Each feature at a small and a large size, beside a plain call.
import { MODERN } from './clients.mjs';
import { rates, stdioLoad } from './measure.mjs';
import { commandOf } from './peers.mjs';
import { ratio, row, table } from './report.mjs';
import { ADD } from './requests.mjs';

const read = (uri) => ({ method: 'resources/read', params: { uri }, expected: ['text 42'] });

const _meta = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
const asking = (name) => ({ method: 'tools/call', params: { name, _meta }, expected: ['"true"'], asks: true });

/** The feature, its sizes, and the request for a size. Each asks for what was registered last. */
const FEATURES = {
  'A call among tools': ['tools', [2000], () => ADD],
  'A call with a plain JSON Schema': ['plain', [1], () => ADD],
  'A read among resources': ['resources', [1000, 10_000], (size) => read(`doc://items/${size - 1}`)],
  'A read among templates': ['templates', [100, 1000], (size) => read(`doc://kind${size - 1}/42`)],
  'A prompt among prompts': [
    'prompts',
    [100, 1000],
    (size) => ({
      method: 'prompts/get',
      params: { name: `p${size - 1}`, arguments: { code: 'x42' } },
      expected: ['x42'],
    }),
  ],
  'A call through middleware': ['middleware', [10], () => ADD],
  'A call through wrappers': ['wrappers', [3], () => ADD],
  "An extension's method": ['method', [1], () => ({ method: 'sums/add', params: { a: 40, b: 2 }, expected: ['"42"'] })],
  'A read among skills of three files': ['skills', [10, 1000], (size) => read(`skill://s${size - 1}/b.md`)],
  'A list of skills': [
    'skills',
    [10, 1000],
    (size) => ({ method: 'skills/list', params: {}, expected: [`/s${size - 1}/`] }),
  ],
  'A call through mounts': ['mounts', [1, 10], () => ADD],
  'A call that sets and gets state': ['state', [1], () => ADD],
  'A call with a question and its answer': ['questions', [1], () => asking('ask')],
  'The same with replay': ['questions', [1], () => asking('replayed')],
};

const load = (feature, size, request) => stdioLoad(commandOf('features', size, feature), MODERN, request);

export async function timeFeatures(wanted) {
  const cases = Object.entries(FEATURES)
    .filter(([title]) => wanted(`Feature: ${title}`))
    .flatMap(([title, [feature, sizes, request]]) =>
      sizes.map((size) => [title, size, load(feature, size, request(size))]),
    );
  if (cases.length === 0) return;
  cases.unshift(['A plain call among tools', 20, load('tools', 20, ADD)]);
  const figures = await rates(cases.map(([, , load]) => load));
  table(['Feature', 'How many', 'stdio calls/s', 'To a plain call'])();
  for (const [n, [title, size]] of cases.entries()) row([title, size, figures[n], ratio(figures[n], figures[0])]);
}
