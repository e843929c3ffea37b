import { join } from 'node:path';
import { folderWith } from './processes.js';

/** A home folder for one test, and every variable by which a host's settings could be found elsewhere. */
export function temporaryHome(files = {}) {
  const home = folderWith(files);
  const env = {
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'Roaming'),
    LOCALAPPDATA: join(home, 'Local'),
    XDG_CONFIG_HOME: '',
    CLAUDE_CONFIG_DIR: '',
    CODEX_HOME: '',
    GEMINI_CLI_HOME: '',
  };
  return { home, env };
}
