import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import {
  COLLECTION_STYLE,
  CORE_SCHEMA,
  EVENT_ID,
  FAILSAFE_SCHEMA,
  loadAll,
  mergeTag,
  parseEvents,
  SCALAR_STYLE,
  type Schema,
  YAMLException,
} from 'js-yaml';
import type { JsonObject } from 'tsugite';

export type Frontmatter = JsonObject & { name: string; description: string };

/** What is wrong with a skill, in words that follow its file's name. */
export class SkillFault extends Error {}

const OPENING = /^\s*^---[ \t]*(\r?\n)/my;
const CLOSING = /^---[ \t]*\r?$/m;
const NAME = /^[a-z\d]+(?:-[a-z\d]+)*$/;
const LONGEST = { name: 64, description: 1024, compatibility: 500 };
const MOST_CHARACTERS = 64 * 1024;

export const isUtf8Text = (bytes: Uint8Array): boolean => isUtf8(bytes) && !bytes.includes(0);

const isMapping = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * Reads a `SKILL.md`. `text` is what to serve. Hosts parse its frontmatter again, with a parser for a part of YAML, and
 * refuse the skill if they get anything else. So frontmatter beyond that part is written anew, with the same content.
 */
export function readManifest(bytes: Uint8Array): { frontmatter: Frontmatter; text: string } {
  if (!isUtf8Text(bytes)) throw new SkillFault('It is not UTF-8 text. Save it as UTF-8.');
  const source = new TextDecoder().decode(bytes);
  OPENING.lastIndex = 0;
  const [opening, newline = '\n'] = OPENING.exec(source) ?? [];
  if (!opening) throw new SkillFault('It must start with a line "---", then "name:" and "description:", then "---".');
  const rest = source.slice(opening.length);
  const end = rest.search(CLOSING);
  if (end < 0) throw new SkillFault('Its frontmatter has no closing line "---".');
  if (end > MOST_CHARACTERS) throw new SkillFault(`Its frontmatter is over ${MOST_CHARACTERS / 1024} KiB long.`);
  const yaml = rest.slice(0, end);
  const linesBefore = opening.split('\n').length - 1;
  const typed = parse(yaml, CORE_SCHEMA.withTags(mergeTag), linesBefore);
  const frontmatter = checked(withTexts(typed, () => parse(yaml, FAILSAFE_SCHEMA.withTags(mergeTag), linesBefore)));
  const served = isSimple(yaml) && isDeepStrictEqual(frontmatter, typed) ? yaml : toSimpleYaml(frontmatter, newline);
  return { frontmatter, text: `---${newline}${served}${rest.slice(end)}` };
}

function parse(yaml: string, schema: Schema, linesBefore: number): JsonObject {
  try {
    const [value = {}] = loadAll(yaml, { schema, maxAliases: 8 });
    if (isMapping(value)) return value;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const lines = yaml.split('\n');
    // The parser blames a template's {{name}} on the start of the whole mapping.
    const at = /complex keys/.test(error.reason)
      ? lines.findIndex((line) => line.includes('{{'))
      : (error.mark?.line ?? -1);
    const advice = /^\s*[\w-]+: +[^"'].*(?::\s|:$)|: +[[{*&!%@`]/.test(lines[at] ?? '')
      ? ' Put that value in quotes.'
      : '';
    const spaces = /:\u00a0|^ *\u00a0/m.test(yaml) ? ' It has a no-break space where YAML needs a plain one.' : '';
    const place = at < 0 ? 'Its frontmatter' : `Line ${at + linesBefore + 1}`;
    throw new SkillFault(`${place} is not valid YAML: ${error.reason}.${advice}${spaces}`);
  }
  throw new SkillFault('Its frontmatter must be lines of "key: value".');
}

/** The format's own fields are text, so there `version: 1.10` means "1.10", and not a number. */
function withTexts(typed: JsonObject, untyped: () => JsonObject): JsonObject {
  const { metadata } = typed;
  const values = [
    ...Object.keys(LONGEST).map((key) => typed[key]),
    ...(isMapping(metadata) ? Object.values(metadata) : [metadata]),
  ];
  if (values.every((value) => value === undefined || typeof value === 'string')) return typed;
  const texts = Object.entries(untyped()).filter(([key]) => key === 'metadata' || Object.hasOwn(LONGEST, key));
  return { ...typed, ...Object.fromEntries(texts), ...(metadata === null && { metadata: {} }) };
}

/** The rules of the Agent Skills format. The official client refuses a server's whole list if one skill breaks them. */
function checked(frontmatter: JsonObject): Frontmatter {
  for (const [key, longest] of Object.entries(LONGEST)) {
    const value = frontmatter[key];
    if (value === undefined && key === 'compatibility') continue;
    if (typeof value !== 'string' || !value.trim())
      throw new SkillFault(`Its frontmatter needs "${key}:" with some text.`);
    const { length } = [...value];
    if (length > longest) throw new SkillFault(`Its ${key} has ${length} characters, and may have ${longest}.`);
  }
  const { name, metadata = {} } = frontmatter;
  if (!NAME.test(name as string))
    throw new SkillFault(`Its name ${JSON.stringify(name)} may have only a-z, 0-9 and single hyphens between them.`);
  if (!isMapping(metadata)) throw new SkillFault('Its metadata must be lines of "key: text".');
  const nested = Object.keys(metadata).find((key) => typeof metadata[key] !== 'string');
  if (nested) throw new SkillFault(`Its metadata.${nested} must be text, and not a list or a mapping.`);
  JSON.stringify(frontmatter, (key, value: unknown) => {
    if (key === '__proto__' || (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)))
      throw new SkillFault(
        `Its frontmatter has "${key}", which hosts cannot read exactly. Put a number like that in quotes.`,
      );
    return value;
  });
  return frontmatter as Frontmatter;
}

/** Whether YAML has no anchors, tags or rare marks, and no quotes or brackets that span lines or nest. */
function isSimple(yaml: string): boolean {
  if (/^[ -]*(?:[?%]|<<|\.\.\.)|[|>][+-]?\d[+-]? *(?:#.*)?$|\t/m.test(yaml)) return false;
  let flowFrom: number | undefined;
  return parseEvents(yaml, {}).every((event) => {
    if (event.type === EVENT_ID.DOCUMENT) return true;
    if (event.type === EVENT_ID.POP) {
      flowFrom = undefined;
      return true;
    }
    if (event.type === EVENT_ID.ALIAS || event.anchorStart >= 0 || event.tagStart >= 0) return false;
    if (event.type === EVENT_ID.SCALAR) {
      const isQuoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
      return (
        !(isQuoted || flowFrom !== undefined) ||
        !yaml.slice(flowFrom ?? event.valueStart, event.valueEnd).includes('\n')
      );
    }
    if (flowFrom !== undefined) return false;
    if (event.style !== COLLECTION_STYLE.FLOW) return true;
    flowFrom = event.start;
    return event.start > 0 && /^.*[\]}]/.test(yaml.slice(event.start));
  });
}

/** A line for each key. JSON is YAML too, and every parser reads it alike. */
function toSimpleYaml(frontmatter: JsonObject, newline: string): string {
  const plain = /^(?!(?:true|false|null)$)[a-z][\w-]*$/i;
  return Object.entries(frontmatter)
    .map(([key, value]) => `${plain.test(key) ? key : JSON.stringify(key)}: ${JSON.stringify(value)}${newline}`)
    .join('');
}
