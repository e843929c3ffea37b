import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { cut, type Format, lineEndOf, lineStart, splice } from './format.js';

/** JSON with comments. The library's own edits reformat the neighbours of a change, and drop comments beside it. */
export const JSONC: Format = {
  parse: (text) => {
    const root = treeOf(text);
    return root ? getNodeValue(root) : {};
  },
  edit(text, section, name, entry) {
    const root = treeOf(text);
    if (!root) {
      const eol = lineEndOf(text);
      return JSONC.edit(`${text.trim() && text.trimEnd() + eol}{}${eol}`, section, name, entry);
    }
    const servers = member(root, section)?.children?.[1];
    if (!servers) return entry ? append(text, root, section, { [name]: entry }) : text;
    if (servers.type !== 'object') return entry ? replace(text, servers, { [name]: entry }) : text;
    const present = member(servers, name);
    if (entry)
      return present ? replace(text, present.children?.[1] as Node, entry) : append(text, servers, name, entry);
    // A name may be there twice.
    return present ? JSONC.edit(remove(text, present), section, name, undefined) : text;
  },
};

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first && (!root || root.type === 'object')) return root;
  const line = text.slice(0, (first ?? root)?.offset).split(/\r\n|\n|\r/).length;
  const fault = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&') : 'An object is expected';
  throw new Error(`line ${line}: ${fault.toLowerCase()}`);
}

/** Of two members with one name, the last counts. */
function member(object: Node, name: string): Node | undefined {
  return object.children?.findLast(({ children }) => children?.[0]?.value === name);
}

const endOf = ({ offset, length }: Node): number => offset + length;

function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? '';
}

function write(text: string, value: unknown, indent: string): string {
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return JSON.stringify(value, null, unit).replaceAll('\n', lineEndOf(text) + indent);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function replace(text: string, node: Node, value: unknown): string {
  return splice(text, node.offset, endOf(node), write(text, value, indentAt(text, node.offset)));
}

function append(text: string, object: Node, name: string, value: unknown): string {
  const last = object.children?.at(-1);
  const close = endOf(object) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const eol = lineEndOf(text);
  const outer = indentAt(text, object.offset);
  let added: string;
  if (last && lineStart(text, close) <= object.offset) added = `${JSON.stringify(name)}:${JSON.stringify(value)}`;
  else if (last) {
    const indent = indentAt(text, last.offset);
    added = `${eol}${indent}${JSON.stringify(name)}: ${write(text, value, indent)}`;
  } else
    added = write(text, { [name]: value }, outer)
      .slice(1, -1)
      .trimEnd();
  if (!last) return splice(text, at, at, lineStart(text, close) > at ? added : added + eol + outer);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${added},`);
  return splice(splice(text, at, at, added), endOf(last), endOf(last), ',');
}

function remove(text: string, property: Node): string {
  const after = commaAfter(text, property);
  if (after !== undefined) return cut(splice(text, after, after + 1), property.offset, endOf(property));
  const previous = property.parent?.children?.at(-2);
  const before = previous && commaAfter(text, previous);
  const without = cut(text, property.offset, endOf(property));
  return before === undefined ? without : splice(without, before, before + 1);
}
