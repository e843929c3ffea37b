import { createNotifier } from '../../desktop/notifier.js';
import { Webhook } from '../../desktop/webhook.js';
import { ownProcess } from '../../transport/process.js';
import { serveStdio } from '../../transport/stdio/serve.js';

export function notifier({
  webhook,
  webhookFormat,
  log,
}: {
  webhook?: string;
  webhookFormat?: string;
  log?: string;
}): void {
  if (webhook === undefined && webhookFormat !== undefined) throw new Error('--webhook-format needs --webhook URL.');
  ownProcess();
  serveStdio(createNotifier(webhook === undefined ? undefined : new Webhook(webhook, webhookFormat)), { log });
}
