import { checkCount, checkOptions, checkScopes, checkStrings } from '../../base/options.js';

const DOMAIN_LISTS = ['connectDomains', 'resourceDomains', 'frameDomains'] as const;
const PERMISSIONS = ['camera', 'microphone', 'geolocation', 'clipboardWrite'] as const;

export interface AppOptions {
  /** Letters, digits, `_` and `-`. It names the app in URLs. */
  name: string;
  title?: string;
  /** The language of its pages. Default: `'en'`. */
  lang?: string;
  /** The size in pixels that it opens at. After that its height follows its content. */
  size?: { width?: number; height?: number };
  /** A style sheet, placed after the components' own. */
  css?: string;
  /** A script that runs once in each document, after htmx has loaded. */
  script?: string;
  /** The outside origins that pages may reach. By default there are none. */
  csp?: { [List in (typeof DOMAIN_LISTS)[number]]?: string[] };
  /** What pages ask the host to let them use. */
  permissions?: (typeof PERMISSIONS)[number][];
  /** Whether the host should draw a border around it. */
  border?: boolean;
  /** The longest reply that travels through a host, in characters. Default: 140,000, under Claude's limit. */
  pageLimit?: number;
  /** What a caller needs for it, and for each tool that shows it. */
  scopes?: string[];
}

export function checkAppOptions(options: AppOptions): AppOptions {
  checkOptions(
    options,
    ['name', 'title', 'lang', 'size', 'css', 'script', 'csp', 'permissions', 'border', 'pageLimit', 'scopes'],
    'new App()',
  );
  const { name, size = {}, csp = {}, permissions = [], pageLimit, css = '', script = '' } = options;
  if (typeof name !== 'string' || !/^[\w-]+$/.test(name))
    throw new TypeError('An App needs a name of letters, digits, _ and -.');
  const where = `The app "${name}"`;
  if (typeof css !== 'string' || typeof script !== 'string')
    throw new TypeError(`${where} needs its css and script as text. Read a file with 'utf8'.`);
  checkOptions(size, ['width', 'height'], `${where}: size`);
  for (const [side, pixels] of Object.entries(size)) checkCount(pixels, `${where}: size.${side}`);
  checkScopes(options.scopes, where);
  checkCount(pageLimit, `${where}: pageLimit`);
  checkStrings(permissions, `${where}: permissions`);
  checkOptions(
    Object.fromEntries(permissions.map((permission) => [permission, true])),
    PERMISSIONS,
    `${where}: permissions`,
  );
  checkOptions(csp, DOMAIN_LISTS, `${where}: csp`);
  for (const list of DOMAIN_LISTS) {
    checkStrings(csp[list], `${where}: csp.${list}`);
    const wrong = csp[list]?.find((origin) => !/^(?:https?|wss?):\/\/[^\s;,'"]+$/.test(origin));
    if (wrong !== undefined)
      throw new TypeError(`${where}: csp.${list} takes origins such as https://cdn.example.com, not "${wrong}".`);
  }
  return options;
}
