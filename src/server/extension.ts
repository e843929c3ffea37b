import { APPS_EXTENSION } from '../protocol/peer.js';
import type { Entry, ToolEntry } from './catalogue/entries.js';
import type { Call } from './runtime/call.js';

export const EXTEND: unique symbol = Symbol.for('tsugite.extend');

/** The core's one extension point: something given to a tool that brings entries of its own. */
export interface ToolExtension {
  /**
   * Gives the entries that stand for the tool. It runs again in each server that mounts the tool, with the
   * name and the guards that the tool has there.
   */
  [EXTEND](tool: ToolEntry, page: ((input: never) => string) | undefined): Entry[];
}

/** Pages that a tool offers to browsers. */
export interface Site {
  readonly name: string;
  /** The same for every tool that offers these pages. */
  readonly owner: object;
  /** `base` is the path that the site is served under, with no `/` at its end. */
  serve(request: Request, base: string, call: Call): Promise<Response>;
}

/** Any other host would offer a tool that is meant for pages to its model, as Gemini CLI does. It still answers them. */
export function showsApps({ peer }: Call): boolean {
  return peer.revision.itemMeta && peer.capabilities.extensions?.[APPS_EXTENSION] !== undefined;
}
