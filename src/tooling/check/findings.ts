import { isObject, type JsonObject } from '../../base/json.js';
import { shorten } from '../../schema/issues.js';
import { eachNode, type JsonSchema, typesOf } from '../../schema/json-schema.js';
import { nameObjections } from '../../server/catalogue/names.js';
import { DISCOVER_MS, objectAt, pageOf, type Survey } from './survey.js';

export interface Finding {
  /** An error breaks the server in the hosts named. A warning makes it work worse. */
  level: 'error' | 'warning';
  rule: string;
  hosts: string;
  problem: string;
  fix: string;
}

const EVERY = 'Every host';
const WITH_SKILLS = 'Every host that loads skills';
const MOST_TOOLS = 128;
const MOST_TOKENS = 20_000;
const CHARACTERS_PER_TOKEN = 4;

const finder =
  (level: Finding['level']) =>
  (rule: string, hosts: string, problem: string, fix: string): Finding => ({ level, rule, hosts, problem, fix });
const [error, warning] = [finder('error'), finder('warning')];

/** What is wrong with a server, errors first. */
export function findings(seen: Survey): Finding[] {
  const all = [
    ...aboutProcess(seen),
    ...aboutList(seen),
    ...(seen.skills?.faults ?? []).map(({ problem, fix }) => error('skill', WITH_SKILLS, problem, fix)),
    ...(seen.skills?.doubts ?? []).map(({ problem, fix }) => warning('skill', WITH_SKILLS, problem, fix)),
    ...seen.tools.flatMap((tool) => [...aboutTool(tool, seen.name)]),
    ...[...seen.pages].flatMap(([uri, page]) => [...aboutPage(uri, page, seen)]),
  ];
  return all.sort((a, b) => a.level.localeCompare(b.level));
}

/** The tools that a model is told of, and about how many tokens that takes. */
export function modelsList({ tools }: Survey): { count: number; tokens: number } {
  const shown = tools.filter((tool) => [objectAt(tool, '_meta', 'ui').visibility ?? 'model'].flat().includes('model'));
  const json = JSON.stringify(shown.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
  return { count: shown.length, tokens: Math.round(json.length / CHARACTERS_PER_TOKEN) };
}

function* aboutProcess({ stray, startMs = 0, discoverProblem, lingers }: Survey): Iterable<Finding> {
  if (stray[0] !== undefined)
    yield error(
      'stray-stdout',
      EVERY,
      `It writes more than messages to stdout: ${JSON.stringify(shorten(stray[0], 120))}.`,
      'Print to stderr.',
    );
  if (startMs > DISCOVER_MS)
    yield warning(
      'slow-start',
      'Claude Code',
      `It takes ${(startMs / 1000).toFixed(1)} s to give its first reply, and the host waits about 3 s for server/discover.`,
      'Answer first, and load or connect on first use.',
    );
  if (discoverProblem)
    yield error(
      'discover',
      'Claude Code, Codex',
      `It does not answer server/discover, which these hosts open with. ${discoverProblem}`,
      'Answer every unknown method with the error -32601, also before initialize.',
    );
  if (lingers)
    yield error(
      'no-exit',
      EVERY,
      'It keeps running after the end of its input, so copies pile up.',
      'Exit when stdin closes.',
    );
}

function* aboutList(seen: Survey): Iterable<Finding> {
  if (seen.listProblem)
    yield error('list', EVERY, `tools/list fails. ${seen.listProblem}`, 'Answer it with { "tools": [...] }.');
  const { count, tokens } = modelsList(seen);
  const fewer = 'Offer fewer tools, or put them behind a search tool, as tsugite does with --search.';
  if (count > MOST_TOOLS)
    yield error(
      'list-size',
      'VS Code',
      `It has ${count} tools, and the host takes ${MOST_TOOLS} from all servers together.`,
      fewer,
    );
  if (tokens > MOST_TOKENS)
    yield warning('list-size', EVERY, `Its tool list costs the model about ${tokens} tokens.`, fewer);
  const names = new Set<unknown>();
  for (const { name } of seen.tools) {
    if (names.has(name)) yield error('name', EVERY, `Two tools are named "${name}".`, 'Rename one.');
    names.add(name);
  }
}

function* aboutTool({ name, description, inputSchema, outputSchema }: JsonObject, server: string): Iterable<Finding> {
  if (typeof name !== 'string' || !name) {
    yield error('name', EVERY, 'A tool has no name.', 'Name it.');
    return;
  }
  for (const { host, wants } of nameObjections(name, server))
    yield error('name', host, `The tool name "${name}" is refused.`, `Use ${wants}.`);
  if (typeof description !== 'string' || !description.trim())
    yield warning(
      'description',
      EVERY,
      `"${name}" has no description, so the model must guess when to use it.`,
      'Say what it does in a sentence.',
    );
  if (objectAt(inputSchema).type !== 'object')
    yield error(
      'schema',
      'Gemini CLI',
      `The input schema of "${name}" is not of type "object", which hides the server's other tools too.`,
      'Put "type": "object" at its root.',
    );
  if (/draft-0\d/.test(String(objectAt(outputSchema).$schema)))
    yield error(
      'schema',
      'Claude Code, Claude Desktop',
      `The output schema of "${name}" declares an old draft of JSON Schema.`,
      'Leave out "$schema".',
    );
  if (isObject(inputSchema)) yield* aboutInput(name, inputSchema);
}

const SCHEMA_RULES: readonly { found(node: JsonSchema, isRoot: boolean): unknown; finding: Finding }[] = [
  {
    found: (node) => typesOf(node).includes?.('array') && node.items === undefined,
    finding: error('schema', 'VS Code', 'an array without "items"', 'Add "items", even if it is {}.'),
  },
  {
    found: (node, isRoot) => isRoot && (node.anyOf ?? node.oneOf ?? node.allOf),
    finding: error(
      'schema',
      'Claude Code, Claude Desktop',
      'anyOf, oneOf or allOf at its root',
      'Merge the branches into one object.',
    ),
  },
  {
    found: (node, isRoot) => isRoot && node.type === 'object' && !node.properties,
    finding: warning('schema', "Hosts on OpenAI's API", 'an object without "properties"', 'Add "properties": {}.'),
  },
  {
    found: (node) => node.$ref ?? node.$dynamicRef,
    finding: warning(
      'schema',
      'Gemini CLI, VS Code',
      'a reference, which some of their models refuse',
      'Write the definition out in place, unless it is recursive.',
    ),
  },
];

function* aboutInput(name: string, schema: JsonSchema): Iterable<Finding> {
  const places = new Map<Finding, string>();
  eachNode(schema, (node, path) => {
    for (const { found, finding } of SCHEMA_RULES)
      if (!places.has(finding) && found(node, path.length === 0))
        places.set(finding, path.length > 0 ? `, at ${path.join('/')}` : '');
  });
  for (const [finding, place] of places)
    yield { ...finding, problem: `The input schema of "${name}" has ${finding.problem}${place}.` };
}

const LOADED =
  /<(?:script|link|img|iframe|video|audio|source)\b[^<>]{0,1000}?\s(?:src|href)\s*=\s*["']?(?:https?:)?\/\/([\w.-]+)/gi;

function* aboutPage(uri: string, page: JsonObject | string, { tools }: Survey): Iterable<Finding> {
  const hosts = 'Every host that shows apps';
  const app = `The app of "${tools.find((tool) => pageOf(tool) === uri)?.name}"`;
  if (typeof page === 'string') {
    yield error('app', hosts, `${app} cannot be read at ${uri}. ${page}`, 'Serve that resource.');
    return;
  }
  const html = typeof page.blob === 'string' ? Buffer.from(page.blob, 'base64').toString() : String(page.text);
  const declared = Object.values(objectAt(page, '_meta', 'ui', 'csp'))
    .flat()
    .map(String);
  const allows = (origin: string, host: string): boolean => {
    const name = origin.replace(/^\w+:\/\/|[:/].*$/g, '');
    return name.startsWith('*.') ? host.endsWith(name.slice(1)) : name === host;
  };
  const loaded = new Set(Array.from(html.matchAll(LOADED), ([, host]) => host as string));
  const blocked = [...loaded].filter((host) => !declared.some((origin) => allows(origin, host)));
  if (blocked.length > 0)
    yield error(
      'app-network',
      hosts,
      `${app} loads from ${blocked.join(', ')}, which the host blocks.`,
      'Put those files in the document, or declare them in _meta.ui.csp.',
    );
  if (declared.length > 0)
    yield warning(
      'app-network',
      hosts,
      `${app} needs the network (${[...new Set(declared)].join(', ')}), which a host may refuse.`,
      'Put what it needs in the document, and fetch data through tools.',
    );
}
