import { InvalidArgumentError, Option } from 'commander';
import { REVISION_NAMES } from '../protocol/revisions.js';

export const TARGETS = '\nA target is a server file, a URL, or any command after --.';

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  tsugite ${line}`).join('\n')}`;
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function protocol(): Option {
  return new Option('--protocol <revision>', 'speak this revision, not the newest that the server has').choices(
    REVISION_NAMES,
  );
}

export function logFile(): Option {
  return new Option('--log <file>', 'append every message to this wire log');
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 86_400) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds, up to a day.');
}
