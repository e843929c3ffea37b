// These add their options to the core's types, and only a bare import reaches the declaration files.
import './extensions/app-option/extension.js';
import './extensions/reruns/extension.js';
import './extensions/tasks/extension.js';
import { APPS } from './extensions/app-option/extension.js';
import { RERUNS } from './extensions/reruns/extension.js';
import { TASK_LIMITS, TASKS } from './extensions/tasks/extension.js';
import type { ServerOptions } from './server/catalogue/core.js';
import { Server } from './server/server.js';

/** Innermost first. None does anything until a tool has one of its options. */
const BUILT_IN = { extensions: [RERUNS, TASKS, APPS], limits: TASK_LIMITS };

/**
 * A set of tools, resources and prompts. One instance serves every caller. `Vars` types `ctx.var`. `Own` names those
 * of them that its own middleware sets: a server that mounts it must have the others.
 */
export class McpServer<Vars = Record<string, unknown>, Own extends keyof Vars = never> extends Server<Vars, Own> {
  constructor(options: ServerOptions) {
    super(options, BUILT_IN);
  }
}
