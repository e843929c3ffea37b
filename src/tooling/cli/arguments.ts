import { type Command, InvalidArgumentError, Option } from 'commander';
import { REVISION_NAMES } from '../../protocol/revisions.js';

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

export function header(): Option {
  return new Option('--header <header>', 'send "Name: value" with each request (repeatable)').argParser(
    (text, earlier: Record<string, string> | undefined) => {
      const [, name, value] = /^([\w-]+):\s*(.*)$/.exec(text.trim()) ?? [];
      if (name && value) return { ...earlier, [name.toLowerCase()]: value };
      throw new InvalidArgumentError('Write it as "Name: value".');
    },
  );
}

/** Adds the options of a command whose target may be a URL. */
export function withCredentials(command: Command): Command {
  return command.option('--token <token>', 'a bearer token for a URL (default: TSUGITE_TOKEN)').addOption(header());
}

/** Adds the options of a command that serves. */
export function withServing(command: Command): Command {
  return command
    .option('--http <port>', 'serve over HTTP, at /mcp', port)
    .option('--host <address>', 'the interface to listen on (default: 127.0.0.1)')
    .option('--allow-host <name>', 'a name that clients reach the server by (repeatable)', repeated)
    .option('--allow-origin <origin>', 'a web page that may call the server (repeatable)', repeated)
    .addOption(new Option('--auth <mode>', 'let anyone who can reach the server use it').choices(['none']))
    .option('--search', 'list a search tool and two call tools in place of all the others')
    .addOption(logFile());
}
