import { type Command, Option } from 'commander';
import type { HostName } from '../install/hosts.js';
import type { Template } from '../install/project.js';
import { examples, logFile, repeated, TARGETS, withCredentials } from './arguments.js';

// Named here too, so that --help loads no parser. The types keep them in step.
const HOSTS: HostName[] = ['vscode', 'claude-desktop', 'claude-code', 'cursor', 'codex', 'gemini', 'zed'];
const TEMPLATES: Template[] = ['basic', 'app', 'http'];

function hosts(meaning: string): Option {
  const option = new Option('--host <host>', `${meaning} (repeatable)`).choices(HOSTS);
  const checked = option.parseArg as (value: string) => string;
  return option.argParser((value, earlier: string[] | undefined) => repeated(checked(value), earlier));
}

const scope = (): Option =>
  new Option('--scope <scope>', "your own settings, or this folder's").choices(['user', 'project']).default('user');

function withWebhook(command: Command): Command {
  return command
    .option('--webhook <url>', 'also post each message to a chat or push service')
    .option('--webhook-format <format>', 'slack, discord, ntfy or json (default: by the URL)');
}

/** The commands that lead from an empty folder to a server in a host. */
export function declareSetup(program: Command, rest: string[]): void {
  program
    .command('new')
    .description('start a project')
    .argument('[folder]')
    .addOption(new Option('--template <name>', 'the kind of server (default: basic)').choices(TEMPLATES))
    .option('-y, --yes', 'ask nothing, and take the defaults')
    .option('--no-install', 'do not run npm install')
    .addOption(hosts('also add it to this host'))
    .addHelpText('after', examples('new', 'new shop --template app --yes --host vscode'))
    .action(async (folder, options) => (await import('./new.js')).create(folder, options));

  withWebhook(
    program
      .command('install')
      .description("add a server to a host's settings")
      .argument('[server]', 'a file or a URL')
      .addOption(hosts('the host; without it, those on this machine are offered'))
      .option('--name <name>', "the entry's name (default: the server's own)")
      .addOption(scope())
      .option('--env <name=value>', 'a variable for the server (repeatable)', repeated)
      .addOption(new Option('--runtime <name>', 'what runs the file').choices(['node', 'bun']).default('node'))
      .option('--dry-run', 'say what would be written')
      .option('--print', 'show the entry and the start command, for any other host')
      .option('-y, --yes', 'replace a different entry of the same name')
      .option('--no-check', 'do not start the server first')
      .option('--notifier', 'install the desktop notifier'),
  )
    .addHelpText(
      'after',
      examples(
        'install server.ts --host codex --env TOKEN=abc',
        'install https://mcp.example.com/mcp --host vscode --scope project',
        'install --notifier --host claude-code',
        'install server.ts --print -- --an-option-of-the-server',
      ),
    )
    .action(async (server, options) => (await import('./install.js')).install(server, options, rest));

  program
    .command('uninstall')
    .description("remove a server from a host's settings")
    .argument('<name>')
    .addOption(hosts('the host'))
    .addOption(scope())
    .option('--dry-run', 'say what would be removed')
    .addHelpText('after', examples('uninstall shop --host codex'))
    .action(async (name, options) => (await import('./install.js')).uninstall(name, options));

  program
    .command('build')
    .description('make one JavaScript file that needs only Node')
    .argument('<file>')
    .option('--out <file>', 'where to write it (default: in dist/)')
    .option('--functions', "serve the file's exported functions")
    .option('--mcpb', 'make an MCP Bundle, which Claude Desktop installs with a click')
    .addHelpText('after', examples('build server.ts', 'build server.ts --mcpb --out shop.mcpb'))
    .action(async (file, options) => (await import('./build.js')).build(file, options));

  withCredentials(program.command('check'))
    .description('find what hosts would refuse, calling no tool; the exit code is 1 for an error')
    .argument('[target]')
    .option('--json', 'print the findings as JSON')
    .option('--strict', 'fail on warnings too')
    .addHelpText('after', TARGETS + examples('check server.ts', 'check --json -- python server.py'))
    .action(async (target, options) => (await import('./check.js')).check(target, options, rest));

  withWebhook(program.command('notifier').description('serve tools that tell you when the work is done'))
    .addOption(logFile())
    .addHelpText('after', examples('install --notifier --host codex', 'notifier --webhook https://ntfy.sh/my-topic'))
    .action(async (options) => (await import('./notifier.js')).notifier(options));
}
