import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import type { Host } from './hosts.js';

const BOM = '\ufeff';

/** A host's settings as they were when read. Only one server's entry can be changed, and nothing else is lost. */
export class SettingsFile {
  readonly #bytes: Buffer | undefined;
  readonly #bom: string;
  readonly #text: string;
  readonly #data: JsonObject;

  constructor(
    readonly host: Host,
    readonly path: string,
  ) {
    this.#bytes = readIfThere(path);
    if (this.#bytes && (!isUtf8(this.#bytes) || this.#bytes.includes(0)))
      throw this.#refusal('it is not UTF-8 text. Save it as UTF-8');
    const text = this.#bytes?.toString() ?? '';
    this.#bom = text.startsWith(BOM) && !host.refusesBom ? BOM : '';
    this.#text = text.startsWith(BOM) ? text.slice(1) : text;
    try {
      this.#data = host.format.parse(this.#text);
    } catch (error) {
      throw this.#refusal(`it does not parse at ${messageOf(error)}. Mend that line`);
    }
    const servers = this.#data[host.section];
    if (servers != null && !isObject(servers))
      throw this.#refusal(`its "${host.section}" is not an object. Make it one`);
  }

  get servers(): JsonObject {
    return (this.#data[this.host.section] ?? {}) as JsonObject;
  }

  /** Whether the entry has all of `entry`. What the person has added to it is no difference. */
  holds(name: string, entry: JsonObject): boolean {
    const includes = (whole: unknown, part: unknown): boolean =>
      isObject(part)
        ? isObject(whole) && Object.entries(part).every(([key, value]) => includes(own(whole, key), value))
        : isDeepStrictEqual(whole, part);
    return includes(own(this.servers, name), entry);
  }

  /** The text with an entry set or removed, after a check that it says just that. */
  edited(name: string, entry: JsonObject | undefined): string {
    const { format, section } = this.host;
    const text = format.edit(this.#text, section, name, entry);
    const plain = (data: JsonObject, servers: unknown): unknown =>
      structuredClone({ ...data, [section]: servers ?? {} });
    const wanted: JsonObject = { ...this.servers, [name]: entry };
    if (!entry) delete wanted[name];
    const data = format.parse(text);
    if (isDeepStrictEqual(plain(data, data[section]), plain(this.#data, wanted))) return this.#bom + text;
    throw new Error(
      `${this.path} was left as it is, because the edit would change more than "${name}". Edit it by hand.`,
    );
  }

  /** Replaces the file in one step. It gives the path of the backup, if there was a file. */
  save(text: string): string | undefined {
    const target = followLinks(this.path);
    const stats = fs.statSync(target, { throwIfNoEntry: false });
    const draft = `${target}.tsugite-draft`;
    try {
      if (stats) fs.accessSync(target, fs.constants.W_OK);
      fs.mkdirSync(dirname(target), { recursive: true });
      // Made exclusively, so it is also a lock against another run.
      fs.writeFileSync(draft, text, { flag: 'wx', mode: 0o600, flush: true });
    } catch (error) {
      const busy = (error as NodeJS.ErrnoException).code === 'EEXIST';
      if (!busy) fs.rmSync(draft, { force: true });
      throw this.#refusal(
        busy ? `another run is writing it. If none is, delete ${draft}` : `${messageOf(error)}. Make it writable`,
      );
    }
    try {
      if (stats) {
        if (stats.uid !== fs.statSync(draft).uid || stats.gid !== fs.statSync(draft).gid)
          fs.chownSync(draft, stats.uid, stats.gid);
        fs.chmodSync(draft, stats.mode);
      }
      const backup = this.#bytes && `${this.path}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
      if (backup) fs.writeFileSync(backup, this.#bytes as Buffer, { flag: 'wx', mode: 0o600, flush: true });
      // Hosts rewrite their files while they run.
      if (!isDeepStrictEqual(readIfThere(this.path), this.#bytes))
        throw this.#refusal('it changed meanwhile. Close the host');
      fs.renameSync(draft, target);
      return backup;
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }

  #refusal(why: string): Error {
    return new Error(`${this.path} was left as it is: ${why}, and run this again.`);
  }
}

function readIfThere(path: string): Buffer | undefined {
  return fs.existsSync(path) ? fs.readFileSync(path) : undefined;
}

/** Unlike `realpath`, it also follows a link to a file that is not there yet. */
function followLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path));
}
