import type { JsonObject } from '../../base/json.js';

/** A language that hosts keep settings in. Edits touch only the entry's own text. */
export interface Format {
  /** Throws an error that names the line. */
  parse(text: string): JsonObject;
  /** The text with `section.name` set to `entry`, or with no entry removed. */
  edit(text: string, section: string, name: string, entry: JsonObject | undefined): string;
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
}

export function splice(text: string, start: number, end: number, insert = ''): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : Math.max(text.lastIndexOf('\n', at - 1), text.lastIndexOf('\r', at - 1)) + 1;
}

/** Removes a range, and its lines too if nothing else is on them. */
export function cut(text: string, start: number, end: number): string {
  const from = lineStart(text, start);
  const rest = /^[ \t]*(?:\r\n|\n|\r|$)/.exec(text.slice(end));
  return rest && !text.slice(from, start).trim() ? splice(text, from, end + rest[0].length) : splice(text, start, end);
}
