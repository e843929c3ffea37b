import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { readVerdict, type System } from './dialog.js';
import script from './windows.ps1';

const FOLDER = 'System32/WindowsPowerShell/v1.0';

/** Windows PowerShell, on Windows or from WSL. Hosts may have left its folder out of the PATH. */
export function findPowerShell(): string | undefined {
  const { SystemRoot = process.platform === 'win32' ? 'C:/Windows' : '/mnt/c/Windows', PATH = '' } = process.env;
  return [join(SystemRoot, FOLDER), ...PATH.split(delimiter).filter(Boolean)]
    .map((folder) => join(folder, 'powershell.exe'))
    .find(existsSync);
}

export const windows: System = {
  remedy: 'Windows PowerShell is part of Windows.',
  invoke: ({ kind, title, message, initial, choices }) => ({
    program: findPowerShell() ?? 'powershell.exe',
    args: ['-NoProfile', '-NonInteractive', '-EncodedCommand', Buffer.from(script, 'utf16le').toString('base64')],
    env: {
      // Text travels as base64 both ways, so no code page touches it.
      TSUGITE_DIALOG: [kind, title, message, initial, ...choices]
        .map((text) => Buffer.from(text).toString('base64'))
        .join(),
      WSLENV: [process.env.WSLENV, 'TSUGITE_DIALOG'].filter(Boolean).join(':'),
    },
  }),
  read(outcome) {
    const answer = readVerdict(outcome);
    return answer && Buffer.from(answer, 'base64').toString();
  },
};
