import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { isObject } from '../../base/json.js';
import { branchesOf, choicesOf, type JsonSchema, type SubSchema, typesOf } from '../../schema/json-schema.js';
import { readLists } from '../../transport/client/lists.js';
import { connectTarget, disconnect } from '../../transport/client/target.js';
import { type Credentials, readTarget } from './targets.js';
import { print, printable, styled } from './terminal.js';

export async function list(
  word: string | undefined,
  options: Credentials & { json?: boolean; protocol?: string },
  command: string[],
): Promise<void> {
  const client = await connectTarget(await readTarget(word, command, options), { protocol: options.protocol });
  try {
    const about = {
      server: client.getServerVersion(),
      protocol: client.getNegotiatedProtocolVersion(),
      instructions: client.getInstructions(),
    };
    const lists = await readLists(client);
    const reader = new SkillsClient(client, { skipInvalid: true });
    const { skills, invalid = [] } = reader.supported ? await reader.list() : { skills: undefined };
    for (const { uri = 'an entry', reason } of invalid)
      console.error(printable(`tsugite: the skill ${uri} is left out, as hosts refuse it: ${reason}`));
    if (options.json) {
      print(JSON.stringify({ ...about, ...lists, skills }, null, 2));
      return;
    }
    print(
      `${styled('bold', printable(`${about.server?.name ?? 'server'} ${about.server?.version ?? ''}`))} (protocol ${about.protocol})`,
    );
    if (about.instructions) print(printable(about.instructions));
    section('Tools', lists.tools, (tool) => `${tool.name}(${parameters(tool.inputSchema as JsonSchema)})`);
    section(
      'Skills',
      (skills ?? []).map((skill) => ({ ...skill, description: skill.frontmatter.description })),
      ({ uri, resources }) =>
        `${uri} (${resources === 'dynamic' ? resources : `${resources.length} file${resources.length === 1 ? '' : 's'}`})`,
    );
    const shown = new Set(skills?.map(({ uri }) => uri));
    section(
      'Resources',
      lists.resources.filter(({ uri }) => !shown.has(uri)),
      (resource) => resource.uri,
    );
    section('Resource templates', lists.resourceTemplates, (template) => template.uriTemplate);
    section(
      'Prompts',
      lists.prompts,
      ({ name, arguments: all = [] }) =>
        `${name}(${all.map((one) => one.name + (one.required ? '' : '?')).join(', ')})`,
    );
  } finally {
    await disconnect(client);
  }
}

function section<Item extends { description?: string }>(
  title: string,
  items: Item[],
  heading: (item: Item) => string,
): void {
  if (items.length === 0) return;
  const lines = items.flatMap((item) => [
    `  ${styled('cyan', printable(heading(item)))}`,
    ...(item.description ? [printable(item.description.trim()).replace(/^/gm, '      ')] : []),
  ]);
  print(`\n${styled('bold', title)}\n${lines.join('\n')}`);
}

function parameters({ properties = {}, required = [] }: JsonSchema): string {
  return Object.entries(properties)
    .map(([name, field]) => `${name}${required.includes(name) ? '' : '?'}: ${typeName(field)}`)
    .join(', ');
}

function typeName(schema: SubSchema | undefined): string {
  if (!isObject(schema)) return 'any';
  const branches = branchesOf(schema)?.map(typeName) ?? choicesOf(schema).map((choice) => JSON.stringify(choice));
  const types = typesOf(schema).map((type) =>
    type === 'array' ? `${typeName(schema.items as SubSchema).replace(/.* \| .*/, '($&)')}[]` : type,
  );
  return [...new Set(branches.length > 0 ? branches : types)].join(' | ') || 'any';
}
