interface Service {
  readonly hosts?: RegExp;
  request(title: string, message: string): RequestInit;
}

const json = (body: object): RequestInit => ({
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

/** A word joiner after `@` looks like nothing, and ends the mention in services that find them in plain text. */
const withoutMentions = (text: string): string => text.replace(/(?<![a-z\d])@/gi, '@\u2060');

const SERVICES: Record<string, Service> = {
  slack: {
    hosts: /(?:^|\.)slack\.com$/,
    request: (title, message) =>
      json({
        text: `${title}\n${message}`.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
        mrkdwn: false,
        // A preview would fetch whatever address the model wrote.
        unfurl_links: false,
        unfurl_media: false,
      }),
  },
  discord: {
    hosts: /(?:^|\.)discord(?:app)?\.com$/,
    // An embed's description holds 4,096 characters, where a message holds 2,000.
    request: (title, message) =>
      json({ embeds: [{ title: title.slice(0, 256), description: message }], allowed_mentions: { parse: [] } }),
  },
  ntfy: {
    hosts: /(?:^|\.)ntfy\./,
    request: (title, message) => ({
      headers: { title: `=?UTF-8?B?${Buffer.from(title).toString('base64')}?=` },
      body: message,
    }),
  },
  json: { request: (title, message) => json({ title, message }) },
};

const TIMEOUT_MS = 10_000;

/** A chat or push service. Its URL is a secret, so no error repeats it. */
export class Webhook {
  readonly url: URL;
  readonly format: string;

  constructor(url: string, format?: string) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Error('--webhook takes a URL that starts with https:// or http://.');
    this.url = new URL(url);
    if (this.url.username || this.url.password)
      throw new Error('--webhook takes a URL without a user name or password.');
    this.format =
      format ?? Object.keys(SERVICES).find((name) => SERVICES[name]?.hosts?.test(this.url.hostname)) ?? 'json';
    if (!Object.hasOwn(SERVICES, this.format))
      throw new Error(`--webhook-format is one of ${Object.keys(SERVICES).join(', ')}.`);
  }

  async post(title: string, message: string): Promise<void> {
    const request = SERVICES[this.format]?.request(withoutMentions(title), withoutMentions(message));
    const response = await fetch(this.url, {
      ...request,
      method: 'POST',
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new Error('The webhook could not be reached.');
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The webhook answered with status ${response.status}.`);
  }
}
