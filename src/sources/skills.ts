import { checkOptions, checkStrings } from '../base/options.js';
import { type SkillsOptions, skillsServer } from '../extensions/skills/server.js';
import type { McpServer } from '../mcp-server.js';
import { locate } from './locate.js';

/** Offers the Agent Skills in a folder: each folder in it that has a `SKILL.md`, at any depth. */
export function fromSkills(path: string | URL, options: SkillsOptions = {}): McpServer {
  checkOptions(options, ['pick', 'scopes'], 'fromSkills()');
  if (typeof options.pick !== 'function') checkStrings(options.pick, 'fromSkills(): pick');
  return skillsServer(locate(path, fromSkills), options);
}
