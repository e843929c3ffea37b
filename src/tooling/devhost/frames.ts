import type { Client } from '@modelcontextprotocol/client';
import type { McpUiResourceMeta } from '@modelcontextprotocol/ext-apps/app-bridge';
import { FRESH } from '../../transport/client/lists.js';

const MOST_KEPT = 20;

/** A server names these, so only what is plainly an origin gets into the header. */
const ORIGIN = /^(?:https?|wss?):\/\/[\w*.:/[\]-]+$/;

/** The documents of apps, each at an address that cannot be guessed, with the policy that the specification asks for. */
export class Frames {
  readonly #documents = new Map<string, { html: string; policy: string }>();

  async open(
    client: Client,
    uri: string,
    lenient: boolean,
  ): Promise<{ path: string; sandbox: string; ui: McpUiResourceMeta }> {
    const [contents] = (await client.readResource({ uri }, FRESH)).contents;
    if (contents?.mimeType !== 'text/html;profile=mcp-app')
      throw new Error(`${uri} has the type ${contents?.mimeType}, and hosts show only text/html;profile=mcp-app.`);
    const listed =
      contents._meta?.ui ??
      (await client.listResources().catch(() => undefined))?.resources.find((one) => one.uri === uri)?._meta?.ui;
    const ui = (listed ?? {}) as McpUiResourceMeta;
    const allowed = (origins: unknown): string =>
      [origins]
        .flat()
        .filter((origin) => ORIGIN.test(String(origin)))
        .join(' ');
    const resources = allowed(ui.csp?.resourceDomains);
    const sandbox = `allow-scripts${lenient ? ' allow-forms allow-same-origin allow-modals' : ''}`;
    const policy = [
      `sandbox ${sandbox}`,
      "default-src 'none'",
      `script-src 'unsafe-inline' ${lenient ? "'unsafe-eval' blob: " : ''}${resources}`,
      `style-src 'unsafe-inline' ${resources}`,
      `img-src data: ${resources}`,
      `media-src data: ${resources}`,
      `font-src ${resources || "'none'"}`,
      `connect-src ${allowed(ui.csp?.connectDomains) || "'none'"}`,
      `frame-src ${allowed(ui.csp?.frameDomains) || "'none'"}`,
      `base-uri ${allowed(ui.csp?.baseUriDomains) || "'self'"}`,
      "form-action 'none'",
    ].join('; ');
    const path = `/frame/${crypto.randomUUID()}`;
    this.#documents.set(path, {
      html: 'text' in contents ? contents.text : Buffer.from(contents.blob, 'base64').toString(),
      policy,
    });
    if (this.#documents.size > MOST_KEPT) this.#documents.delete(this.#documents.keys().next().value as string);
    return { path, sandbox, ui };
  }

  find(path: string): { html: string; policy: string } | undefined {
    return this.#documents.get(path);
  }
}
