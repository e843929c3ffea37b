import { Command, Option } from 'commander';
import { VERSION } from '../../base/version.js';
import {
  examples,
  header,
  logFile,
  port,
  protocol,
  repeated,
  seconds,
  TARGETS,
  withCredentials,
  withServing,
} from './arguments.js';
import { declareSetup } from './setup-commands.js';

/** Declares every command. Each one's code is loaded only when it runs. `rest` is what came after `--`. */
export function buildProgram(rest: string[]): Command {
  const program = new Command('tsugite')
    .description('Build, run and inspect Model Context Protocol servers.')
    .version(VERSION)
    .showHelpAfterError('Add --help to see how the command is used.')
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2));

  withServing(program.command('run'))
    .description('serve a file on stdio, or over HTTP')
    .argument('<file>', 'a .ts, .tsx, .js or .mjs file that default-exports a server, or serves itself')
    .option('--pages', 'also serve each app to browsers, at /apps/<name>/')
    .option('--functions', "serve the file's exported functions")
    .addOption(
      new Option('--openapi', 'the file or URL is an OpenAPI document: serve its operations').conflicts('functions'),
    )
    .option('--base-url <url>', 'where that API is')
    .addOption(header())
    .addOption(new Option('--for-dev-host').hideHelp())
    .addHelpText(
      'after',
      examples(
        'run server.ts',
        'run server.ts --http 3000',
        'run server.ts -- --an-option-of-the-server',
        'run --functions orders.ts',
        'run --openapi api.yaml --search --header "Authorization: Bearer $TOKEN"',
      ),
    )
    .action(async (file, options) => (await import('./run.js')).run(file, options, rest));

  withCredentials(withServing(program.command('proxy')))
    .description('serve another server, to clients of any revision')
    .argument('[target]')
    .option('--shared', 'give all callers one connection to a server before 2026-07-28')
    .addHelpText(
      'after',
      TARGETS + examples('proxy --http 3000 -- python server.py', 'proxy https://mcp.example.com/mcp'),
    )
    .action(async (target, options) => (await import('./proxy.js')).proxy(target, options, rest));

  withCredentials(program.command('list'))
    .description("show a server's tools, resources and prompts")
    .argument('[target]')
    .option('--json', 'print the lists as JSON')
    .addOption(protocol())
    .addHelpText(
      'after',
      TARGETS + examples('list server.ts', 'list http://localhost:3000/mcp', 'list -- python server.py'),
    )
    .action(async (target, options) => (await import('./list.js')).list(target, options, rest));

  withCredentials(program.command('call'))
    .description('call a tool; the exit code is 1 if it fails')
    .usage('[options] <target> <tool> [JSON | key=value ...]')
    .argument('[words...]')
    .option('--json', 'print the whole result as JSON')
    .addOption(protocol())
    .addHelpText(
      'after',
      TARGETS +
        examples(
          'call server.ts add a=40 b=2',
          `call http://localhost:3000/mcp add '{"a":40,"b":2}'`,
          'call add a=40 b=2 -- python server.py',
        ),
    )
    .action(async (words, options) => (await import('./call.js')).call(words, options, rest));

  withCredentials(program.command('dev'))
    .description('try a server in a browser, and see every message')
    .argument('[target]', 'a server, or a saved wire log')
    .option('--port <port>', 'the port of the page', port, 5725)
    .addOption(protocol())
    .addOption(logFile())
    .option('--no-open', 'do not open a browser')
    .addHelpText('after', TARGETS + examples('dev server.ts', 'dev -- python server.py', 'dev wire.jsonl'))
    .action(async (target, options) => (await import('./dev.js')).dev(target, options, rest));

  program
    .command('tap')
    .description('record any stdio server, passing its bytes through unchanged')
    .usage('--log <file> -- <command...>')
    .addOption(logFile().makeOptionMandatory())
    .addHelpText('after', examples('tap --log wire.jsonl -- python server.py'))
    .action(async (options) => (await import('./tap.js')).tap(options, rest));

  program
    .command('log')
    .description('print a wire log')
    .argument('<file>')
    .option('-f, --follow', 'keep printing as it grows')
    .option('--method <method>', 'only these requests, with their replies (repeatable)', repeated)
    .option('--tool <name>', 'only calls of this tool (repeatable)', repeated)
    .option('--errors', 'only what failed')
    .option('--pretty', 'indent the JSON')
    .addHelpText('after', examples('log wire.jsonl --follow', 'log wire.jsonl --tool add --errors'))
    .action(async (file, options) => (await import('./log.js')).log(file, options));

  withCredentials(program.command('replay'))
    .description('send a recorded conversation again; the exit code is 1 if a reply changed')
    .argument('<file>', 'a wire log')
    .argument('[target]')
    .option('--ignore <path>', 'a field that may differ, by the end of its path (repeatable)', repeated)
    .option('--timeout <seconds>', 'how long to wait for each reply', seconds, 60)
    .option('-y, --yes', 'run tools that are not marked read-only, without asking')
    .addHelpText(
      'after',
      TARGETS +
        examples('replay wire.jsonl server.ts', "replay wire.jsonl server.ts --yes --ignore 'orders.*.createdAt'"),
    )
    .action(async (file, target, options) => (await import('./replay.js')).replay(file, target, options, rest));

  declareSetup(program, rest);
  return program;
}
