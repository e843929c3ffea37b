import { type Call, defineExtension, type Item, type JsonObject, ProtocolError, type Service } from 'tsugite';

/** A skill as `skills/list` and `skills/get` give it. */
export interface SkillEntry {
  uri: string;
  frontmatter: JsonObject & { name: string; description: string };
  resources: { uri: string; digest: string; size: number }[];
}

declare module 'tsugite' {
  interface Methods {
    'skills/list': { params: { cursor?: string }; result: JsonObject & { skills: SkillEntry[]; nextCursor?: string } };
    'skills/get': { params: { uri: string }; result: JsonObject & { skill: SkillEntry } };
    'resources/directory/read': {
      params: { uri: string; cursor?: string };
      result: JsonObject & { resources: (JsonObject & { uri: string })[]; nextCursor?: string };
    };
  }
}

/** The option `skill` marks a resource as a skill's file. That of a `SKILL.md` has its entry. */
export interface SkillMark {
  entry?: SkillEntry;
}

const INVALID_PARAMS = -32602;
const UNCACHED = { ttlMs: 0, cacheScope: 'private' };
/** A character takes at most three bytes, so a page is well within what clients take. */
const PAGE_CHARACTERS = 1_000_000;

const params = (required: string[]): JsonObject => ({
  type: 'object',
  properties: { uri: { type: 'string' }, cursor: { type: 'string' } },
  required,
  additionalProperties: true,
});

/** Something to list, for callers who may read one of the files behind it. */
interface Row {
  readonly listed: { uri: string };
  readonly characters: number;
  readonly files: Item[];
}

/** The skills of all the folders that a server has mounted. Each map is by decoded URI, in the order of the URIs. */
interface Index {
  readonly skills: Map<string, Row>;
  readonly folders: Map<string, Map<string, Row>>;
}

/** The Skills extension of the protocol. The skills themselves are the resources that are marked as theirs. */
export const SKILLS = defineExtension({
  id: 'io.modelcontextprotocol/skills',
  shared: true,
  capabilities: { directoryRead: true },
  options: ['skill'],
  methods: {
    'skills/list': {
      input: params([]),
      run: ({ cursor }, _, call) => page('skills', indexOf(call.service).skills, cursor, call),
    },
    'skills/get': {
      input: params(['uri']),
      run({ uri }, _, call) {
        const row = indexOf(call.service).skills.get(keyOf(uri));
        if (!row) throw new ProtocolError(INVALID_PARAMS, `There is no skill ${uri}. A skill's URI ends in /SKILL.md.`);
        call.demandScopes(row.files[0]?.scopes);
        return { skill: row.listed, ...UNCACHED };
      },
    },
    'resources/directory/read': {
      input: params(['uri']),
      run({ uri, cursor }, _, call) {
        const children = indexOf(call.service).folders.get(keyOf(uri).replace(/\/$/, ''));
        if (!children || ![...children.values()].some((row) => isOpen(row, call)))
          throw new ProtocolError(INVALID_PARAMS, `There is no directory ${uri}.`);
        return page('resources', children, cursor, call);
      },
    },
  },
});

function isOpen({ files }: Row, call: Call): boolean {
  return files.some(({ scopes }) => call.sees({ scopes, listed: true }));
}

/** A cursor is the last URI of its page, so it stays right while skills come and go. */
function page(field: string, rows: Map<string, Row>, cursor: unknown, call: Call): JsonObject {
  if (typeof cursor === 'string' && !cursor.startsWith('after '))
    throw new ProtocolError(INVALID_PARAMS, 'The cursor is not one that this list gave. Start again without one.');
  const after = typeof cursor === 'string' ? cursor.slice('after '.length) : '';
  const listed: Row['listed'][] = [];
  let room = Math.min(PAGE_CHARACTERS, call.service.limits.resultBytes / 4);
  for (const row of rows.values()) {
    if (row.listed.uri <= after || !isOpen(row, call)) continue;
    room -= row.characters;
    if (room < 0 && listed.length > 0)
      return { [field]: listed, nextCursor: `after ${listed.at(-1)?.uri}`, ...UNCACHED };
    listed.push(row.listed);
  }
  return { [field]: listed, ...UNCACHED };
}

/** Clients differ in what they escape. */
function keyOf(uri: unknown): string {
  try {
    return decodeURIComponent(uri as string);
  } catch {
    return '';
  }
}

const indexes = new WeakMap<readonly Item[], Index>();

function indexOf(service: Service): Index {
  const resources = service.items('resource');
  const index = indexes.get(resources) ?? build(resources.filter(({ options }) => options.skill));
  indexes.set(resources, index);
  return index;
}

function build(files: Item[]): Index {
  const skills = new Map<string, Row>();
  const folders = new Map<string, Map<string, Row>>();
  const add = (rows: Map<string, Row>, listed: Row['listed'], file: Item): void => {
    const key = keyOf(listed.uri);
    if (!rows.get(key)?.files.push(file))
      rows.set(key, { listed, characters: JSON.stringify(listed).length, files: [file] });
  };
  for (const file of files) {
    const { entry } = file.options.skill as SkillMark;
    if (entry) add(skills, entry, file);
    let child = file.listing as Row['listed'];
    for (let uri = parentOf(child.uri); uri; uri = parentOf(uri)) {
      const children = folders.get(keyOf(uri)) ?? new Map<string, Row>();
      folders.set(keyOf(uri), children);
      add(children, child, file);
      child = { uri, name: keyOf(uri.slice(uri.lastIndexOf('/') + 1)), mimeType: 'inode/directory' } as Row['listed'];
    }
  }
  return { skills: sorted(skills), folders: new Map([...folders].map(([key, children]) => [key, sorted(children)])) };
}

function parentOf(uri: string): string | undefined {
  const parent = uri.slice(0, uri.lastIndexOf('/'));
  return parent.endsWith('/') ? undefined : parent;
}

function sorted(rows: Map<string, Row>): Map<string, Row> {
  return new Map([...rows].sort(([, a], [, b]) => (a.listed.uri < b.listed.uri ? -1 : 1)));
}
