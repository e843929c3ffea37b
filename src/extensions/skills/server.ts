import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { lookup } from 'mrmime';
import { McpServer } from 'tsugite';
import { SKILLS, type SkillEntry, type SkillMark } from './extension.js';
import { MANIFEST, type SkillFile, SkillFolder } from './folder.js';
import { isUtf8Text } from './manifest.js';

export interface SkillsOptions {
  /** The skills to offer, by their folders' paths, such as `'pdf'` or `'billing/refunds'`. Default: all. */
  pick?: string[] | ((path: string) => boolean);
  /** The OAuth scopes that a caller needs to see or read any of them. */
  scopes?: string[];
}

const MOST_FAULTS_SHOWN = 20;
const TEXT_TYPE = /^text\/|[/+](?:json|xml|yaml|toml|javascript)\b/;

/** A server that offers the skills in a folder, as they are now. Hosts check each file against its listed digest. */
export function skillsServer(root: string, { pick = () => true, scopes }: SkillsOptions): McpServer {
  const server = new McpServer({ name: basename(root) || 'skills' }).extend(SKILLS);
  const files = readSkills(root, pick);
  const described = new Map(files.map((file) => [file, describe(file)]));
  for (const [{ path, bytes, skill }, { uri, size }] of described) {
    const entry = skill && {
      uri,
      frontmatter: skill.frontmatter,
      resources: skill.files.flatMap((one) => described.get(one) ?? []),
    };
    const { mimeType, isText } = typeOf(path.at(-1) as string, bytes);
    const { name = path.at(-1), description } = skill?.frontmatter ?? {};
    // A host without the extension finds each skill among the resources, and its other files through its text.
    const options = {
      name,
      description,
      mimeType,
      size,
      scopes,
      listed: skill !== undefined,
      skill: { entry } satisfies SkillMark,
    };
    server.resource(uri, options, () => ({
      contents: [{ uri, mimeType, ...(isText ? { text: bytes.toString() } : { blob: bytes.toString('base64') }) }],
    }));
  }
  return server;
}

function readSkills(root: string, pick: NonNullable<SkillsOptions['pick']>): SkillFile[] {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new TypeError(`fromSkills(): there is no folder ${root}.`);
  const { files, found, faults } = new SkillFolder(root, Array.isArray(pick) ? (path) => pick.includes(path) : pick);
  if (faults.length > 0) {
    const more = faults.length > MOST_FAULTS_SHOWN ? [`and ${faults.length - MOST_FAULTS_SHOWN} more`] : [];
    const lines = [...faults.slice(0, MOST_FAULTS_SHOWN), ...more].map((line) => `\n- ${line}`);
    throw new TypeError(
      `fromSkills() cannot offer every skill. Mend these, or leave them out with pick:${lines.join('')}`,
    );
  }
  if (found.length === 0)
    throw new TypeError(
      `fromSkills(): ${root} has no skill, which is a folder with a ${MANIFEST}. Hidden folders in it are left out.`,
    );
  const unknown = Array.isArray(pick) ? pick.find((path) => !found.includes(path)) : undefined;
  if (unknown !== undefined)
    throw new TypeError(
      `fromSkills(): pick has "${unknown}", but the skills are ${found.slice(0, MOST_FAULTS_SHOWN).join(', ')}.`,
    );
  return files;
}

function describe({ path: [first = '', ...rest], bytes }: SkillFile): SkillEntry['resources'][number] {
  // Only what has to be is escaped, so that a link such as Q&A.md leads to the same URI.
  const below = rest.map((name) => encodeURIComponent(name).replace(/%(?:2[46BC]|3[ABD]|40)/g, decodeURIComponent));
  return {
    uri: `skill://${[encodeURIComponent(first), ...below].join('/')}`,
    digest: `sha256:${createHash('sha256').update(bytes).digest('hex')}`,
    size: bytes.length,
  };
}

/** Only what comes back byte for byte travels as text. */
function typeOf(name: string, bytes: Buffer): { mimeType: string; isText: boolean } {
  const canBeText = isUtf8Text(bytes);
  // The registry has TypeScript's extensions as video.
  const known = /\.[cm]?ts$/.test(name) ? undefined : lookup(name);
  const mimeType = known ?? (canBeText ? 'text/plain' : 'application/octet-stream');
  return { mimeType, isText: canBeText && TEXT_TYPE.test(mimeType) };
}
