import { messageOf } from '../base/errors.js';
import { VERSION } from '../base/version.js';
import { McpServer } from '../mcp-server.js';
import { ToolError } from '../protocol/errors.js';
import type { Context } from '../server/contract/context.js';
import { choose, confirm, type DialogOptions, NoDesktopError, notify, prompt, showMessage } from './index.js';
import type { Webhook } from './webhook.js';

/** Models pick timeouts too short for a person to react in. The default is just under Codex's patience. */
const SECONDS = { least: 30, usual: 280, most: 3600 };

const INSTRUCTIONS =
  "When the work that the user asked for is done, call notify once, with one short sentence in the user's language " +
  'that says how it went. Use ask_user only when you cannot go on without an answer. If no answer comes, do not ask again.';

const NO_ANSWER = 'No answer came: the user is probably away. Do not retry.';

const TEXT = {
  message: { type: 'string', minLength: 1, maxLength: 2000, description: "Short plain text, in the user's language." },
  title: { type: 'string', maxLength: 100 },
};
const WAITING = {
  ...TEXT,
  timeout_seconds: {
    type: 'number',
    description: `How long to wait. At least ${SECONDS.least}; default ${SECONDS.usual}.`,
  },
};

type Input = { message: string; title?: string; timeout_seconds?: number; choices?: string[]; yes_no?: boolean };

/** A server by which the model reaches a person who is not watching the chat. */
export function createNotifier(webhook?: Webhook): McpServer {
  const server = new McpServer({ name: 'notifier', version: VERSION, instructions: INSTRUCTIONS });
  const annotations = { readOnlyHint: !webhook, destructiveHint: false, openWorldHint: Boolean(webhook) };

  /** Each tool reaches the desktop and the webhook together, and fails only if it reached neither. */
  function add(
    name: string,
    description: string,
    properties: object,
    onDesktop: (input: Input, options: DialogOptions) => Promise<string>,
  ): void {
    const input = { type: 'object', properties: properties as never, required: ['message'] };
    server.tool(name, { description, input, annotations }, async (given, ctx) => {
      const { message, title = 'Assistant' } = given as Input;
      const [shown, posted] = await Promise.allSettled([
        onDesktop(given as Input, optionsFor(given as Input, ctx)),
        webhook?.post(title, message),
      ]);
      const hook = posted.status === 'rejected' ? messageOf(posted.reason) : webhook && 'It was posted to the webhook.';
      if (shown.status === 'fulfilled') return [shown.value, hook].filter(Boolean).join('\n');
      if (!(shown.reason instanceof NoDesktopError)) throw shown.reason;
      const text = [shown.reason.message, hook, 'Do not retry: say it in the chat.'].filter(Boolean).join('\n');
      if (webhook && posted.status === 'fulfilled') return text;
      throw new ToolError(text);
    });
  }

  add(
    'notify',
    'Shows the user a banner, and returns at once. Use it when the work is done.',
    TEXT,
    async ({ message, title }) => {
      await notify(message, { title });
      return 'The banner was shown.';
    },
  );
  add(
    'show_message',
    'Shows the user a message box, and returns when they close it.',
    WAITING,
    async ({ message }, options) =>
      (await showMessage(message, options)) === undefined ? NO_ANSWER : 'The user has seen the message.',
  );
  add(
    'ask_user',
    'Asks the user a question in a dialog, and waits. They type the answer, unless you give choices or yes_no.',
    { ...WAITING, choices: { type: 'array', items: { type: 'string' }, maxItems: 30 }, yes_no: { type: 'boolean' } },
    async ({ message, choices, yes_no }, options) => {
      const asking = choices?.length
        ? choose(message, choices, options)
        : yes_no
          ? confirm(message, options)
          : prompt(message, options);
      const answer = await asking;
      if (typeof answer === 'string') return `The user answered: ${answer}`;
      if (answer === undefined) return NO_ANSWER;
      return answer ? 'The user said yes.' : yes_no ? 'The user said no.' : 'The user declined to answer.';
    },
  );
  return server;
}

function optionsFor({ title, timeout_seconds = SECONDS.usual }: Input, { signal }: Context): DialogOptions {
  return {
    title,
    signal,
    timeoutMs: Math.round(1000 * Math.min(SECONDS.most, Math.max(SECONDS.least, timeout_seconds))),
  };
}
