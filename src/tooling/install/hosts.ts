import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { JsonObject } from '../../base/json.js';
import type { Format } from './format.js';
import { JSONC } from './json.js';
import { TOML } from './toml.js';

export type Scope = 'user' | 'project';

export interface Host {
  readonly title: string;
  readonly format: Format;
  /** The key that its servers are under. */
  readonly section: string;
  userFile(): string;
  readonly projectFile?: string;
  /** What an entry has besides `command`, `args` and `env`. */
  readonly stdio?: JsonObject;
  /** What an entry has besides `url`. Absent if its file takes no URL. */
  readonly http?: JsonObject;
  /** How an entry asks for variables of the host's own environment. Absent: they are passed on anyway. */
  readonly passOn?: (names: readonly string[]) => JsonObject;
  /** It cannot read a file that starts with a byte-order mark. */
  readonly refusesBom?: boolean;
}

const home = (...path: string[]): string => join(homedir(), ...path);

/** Where applications keep their settings. `onMac` is for those that ignore macOS's convention. */
function settingsFolder(onMac = home('Library', 'Application Support')): string {
  if (process.platform === 'win32') return process.env.APPDATA || home('AppData', 'Roaming');
  return process.platform === 'darwin' ? onMac : process.env.XDG_CONFIG_HOME || home('.config');
}

/** The build from Microsoft's store reads a folder of its own. */
function claudeDesktopFolder(): string {
  const packages = join(process.env.LOCALAPPDATA || home('AppData', 'Local'), 'Packages');
  const names = process.platform === 'win32' && existsSync(packages) ? readdirSync(packages) : [];
  const stored = names
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packages, name, 'LocalCache', 'Roaming', 'Claude'));
  return stored.find(existsSync) ?? join(settingsFolder(), 'Claude');
}

/** Writes a value for each variable that is set now. A host may pass a reference to an unset one as it stands. */
const inEnv =
  (write: (name: string) => string | undefined) =>
  (names: readonly string[]): JsonObject => ({
    env: Object.fromEntries(names.filter((name) => process.env[name]).map((name) => [name, write(name)])),
  });

const TYPED = { stdio: { type: 'stdio' }, http: { type: 'http' } };

export const HOSTS = {
  vscode: {
    title: 'VS Code',
    format: JSONC,
    section: 'servers',
    userFile: () => join(settingsFolder(), 'Code', 'User', 'mcp.json'),
    projectFile: '.vscode/mcp.json',
    ...TYPED,
  },
  'claude-desktop': {
    title: 'Claude Desktop',
    format: JSONC,
    section: 'mcpServers',
    userFile: () => join(claudeDesktopFolder(), 'claude_desktop_config.json'),
    passOn: inEnv((name) => process.env[name]),
    refusesBom: true,
  },
  'claude-code': {
    title: 'Claude Code',
    format: JSONC,
    section: 'mcpServers',
    userFile: () => join(process.env.CLAUDE_CONFIG_DIR || home(), '.claude.json'),
    projectFile: '.mcp.json',
    ...TYPED,
  },
  cursor: {
    title: 'Cursor',
    format: JSONC,
    section: 'mcpServers',
    userFile: () => home('.cursor', 'mcp.json'),
    projectFile: '.cursor/mcp.json',
    http: {},
    passOn: inEnv((name) => `\${env:${name}}`),
  },
  codex: {
    title: 'Codex',
    format: TOML,
    section: 'mcp_servers',
    userFile: () => join(process.env.CODEX_HOME || home('.codex'), 'config.toml'),
    projectFile: '.codex/config.toml',
    http: {},
    passOn: (names) => ({ env_vars: names }),
  },
  gemini: {
    title: 'Gemini CLI',
    format: JSONC,
    section: 'mcpServers',
    userFile: () => join(process.env.GEMINI_CLI_HOME || home(), '.gemini', 'settings.json'),
    projectFile: '.gemini/settings.json',
    http: TYPED.http,
    passOn: inEnv((name) => `\${${name}}`),
    refusesBom: true,
  },
  zed: {
    title: 'Zed',
    format: JSONC,
    section: 'context_servers',
    userFile: () =>
      join(settingsFolder(home('.config')), process.platform === 'win32' ? 'Zed' : 'zed', 'settings.json'),
    projectFile: '.zed/settings.json',
    http: {},
  },
} as const satisfies Record<string, Host>;

export type HostName = keyof typeof HOSTS;

export function fileOf({ title, userFile, projectFile }: Host, scope: Scope): string {
  if (scope === 'user') return userFile();
  if (projectFile) return resolve(projectFile);
  throw new Error(`${title} has no settings for a project. Leave out --scope.`);
}

/** The hosts that have left their file, or its folder, on this machine. */
export function findHosts(): HostName[] {
  return (Object.keys(HOSTS) as HostName[]).filter((name) => {
    const file = HOSTS[name].userFile();
    return existsSync(file) || (dirname(file) !== home() && existsSync(dirname(file)));
  });
}
