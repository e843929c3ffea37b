import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, isAbsolute, join, relative, sep } from 'node:path';
import { type Frontmatter, isUtf8Text, readManifest, SkillFault } from './manifest.js';

export const MANIFEST = 'SKILL.md';

/** What every host must accept of one skill. */
const MOST_FILES = 512;
const MOST_BYTES = 16 * 1024 * 1024;
/** What official clients take in one message, with room for the rest of it. */
const MOST_REPLY = 10 * 1024 * 1024 - 65_536;

/** Hidden files, and what systems, editors and package managers leave behind. */
const LEFT_OUT =
  /^(?:\.|~\$)|(?:~|:Zone\.Identifier)$|^(?:node_modules|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r)$/i;

export interface SkillFile {
  /** Its folders and its name, from the top of the skills' namespace. */
  readonly path: readonly string[];
  readonly bytes: Buffer;
  /** Set on the `SKILL.md` of a skill. */
  readonly skill?: { readonly frontmatter: Frontmatter; readonly files: SkillFile[] };
}

/** The outermost skill that a folder is part of. */
interface Enclosing {
  readonly real: string;
  files: number;
  bytes: number;
}

/** Reads the skills in a folder and below it. */
export class SkillFolder {
  /** The files of all picked skills. */
  readonly files: SkillFile[] = [];
  /** The path of every folder that has a `SKILL.md`, picked or not. */
  readonly found: string[] = [];
  /** One line for each bad skill, so that all can be mended at once. */
  readonly faults: string[] = [];
  readonly #real: string;

  constructor(
    root: string,
    readonly isPicked: (path: string) => boolean,
  ) {
    this.#real = realpathSync.native(root);
    this.#attempt(root, () => this.#walk(root, [], [], undefined));
  }

  #walk(folder: string, given: readonly string[], above: readonly string[], outer: Enclosing | undefined): void {
    const real = realpathSync.native(folder);
    if (above.includes(real)) throw new SkillFault('It links to a folder that it is inside.');
    const names = readdirSync(folder)
      .filter((name) => !LEFT_OUT.test(name))
      .sort();
    // Windows and macOS take any case for the same file. Inside a skill, a skill.md is more likely a page about one.
    const alike = outer ? undefined : names.find((name) => name.toLowerCase() === MANIFEST.toLowerCase());
    const manifest = names.includes(MANIFEST) ? MANIFEST : alike;
    const label = given.join('/') || basename(real);
    if (manifest) this.found.push(label);
    const isSkill = manifest !== undefined && this.isPicked(label);
    const enclosing = outer ?? (isSkill ? { real, files: 0, bytes: 0 } : undefined);
    const first = this.files.length;
    const read =
      isSkill &&
      enclosing &&
      this.#attempt(join(folder, manifest), (file) => this.#readManifest(file, given.at(-1), enclosing));
    // A folder that is one skill may have any name, as a clone or a download has.
    const path = read && given.length === 0 ? [read.frontmatter.name] : given;
    const skill = read ? { frontmatter: read.frontmatter, files: [] as SkillFile[] } : undefined;
    if (read) this.files.push({ path: [...path, MANIFEST], bytes: Buffer.from(read.text), skill });
    for (const name of names) {
      if ((isSkill && name === manifest) || (enclosing && isOverLimit(enclosing))) continue;
      // macOS takes an accented letter apart, and the links in a text have it whole.
      const child = [...path, name.normalize()];
      this.#attempt(join(folder, name), (file) => {
        // A broken link may have been a skill.
        if (!enclosing && !existsSync(file) && !this.isPicked(child.join('/'))) return;
        if (name !== name.normalize() && names.includes(name.normalize()))
          throw new SkillFault('Another file has the same name, with its accents encoded differently.');
        const stats = this.#stat(file, enclosing);
        if (stats.isDirectory()) this.#walk(file, child, [...above, real], enclosing);
        else if (enclosing && stats.isFile())
          this.files.push({ path: child, bytes: readCounted(file, stats, enclosing) });
      });
    }
    skill?.files.push(...this.files.slice(first));
  }

  #readManifest(file: string, folder: string | undefined, enclosing: Enclosing): ReturnType<typeof readManifest> {
    const read = readManifest(readCounted(file, this.#stat(file, enclosing), enclosing));
    const { name } = read.frontmatter;
    if (folder !== undefined && name !== folder)
      throw new SkillFault(`Its name "${name}" must be that of its folder, "${folder}". Change one of them.`);
    return read;
  }

  /** A skill may be linked from anywhere, as installers do it. A link inside one must not give away other files. */
  #stat(file: string, enclosing: Enclosing | undefined): Stats {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) throw new SkillFault('It links to something that is not there.');
    if (!enclosing) return stats;
    const real = realpathSync.native(file);
    if ([enclosing.real, this.#real].some((folder) => isVisibleIn(folder, real))) return stats;
    throw new SkillFault('It links to a hidden file, or out of the skills. Put a copy in its place.');
  }

  #attempt<T>(file: string, work: (file: string) => T): T | undefined {
    try {
      return work(file);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (!(error instanceof SkillFault) && !code) throw error;
      this.faults.push(`${file}: ${code ? `It cannot be read (${code}).` : message}`);
      return undefined;
    }
  }
}

const isOverLimit = ({ files, bytes }: Enclosing): boolean => files > MOST_FILES || bytes > MOST_BYTES;

function readCounted(file: string, { size }: Stats, enclosing: Enclosing): Buffer {
  enclosing.files++;
  enclosing.bytes += size;
  if (!isOverLimit(enclosing)) return fitForReply(readFileSync(file));
  const limit = enclosing.files > MOST_FILES ? `${MOST_FILES} files` : `${MOST_BYTES / 1024 / 1024} MiB`;
  throw new SkillFault(`With it the skill is over ${limit}, which is all that hosts must accept.`);
}

/** Escapes make a text up to six times as long, and base64 makes bytes a third longer. */
function fitForReply(bytes: Buffer): Buffer {
  if (6 * bytes.length < MOST_REPLY) return bytes;
  const asText = isUtf8Text(bytes) ? Buffer.byteLength(JSON.stringify(bytes.toString())) : 0;
  if (Math.max(asText, (4 * bytes.length) / 3) < MOST_REPLY) return bytes;
  throw new SkillFault('As a reply it would be over 10 MiB, where clients drop the connection. Split it.');
}

function isVisibleIn(folder: string, file: string): boolean {
  const path = relative(folder, file);
  return !isAbsolute(path) && !path.split(sep).some((part) => part.startsWith('.'));
}
