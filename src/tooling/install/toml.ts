import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { isObject, type JsonObject } from '../../base/json.js';
import { cut, type Format, lineEndOf, lineStart, splice } from './format.js';

export const TOML: Format = {
  parse: (text) => getStaticTOMLValue(treeOf(text)) as JsonObject,
  edit(text, section, name, entry) {
    const parts = treeOf(text).body[0].body;
    const eol = lineEndOf(text);
    const inline = parts.find((part) => part.type === 'TOMLKeyValue' && pathOf(part).join('\0') === section);
    if (inline?.type === 'TOMLKeyValue' && inline.value.type === 'TOMLInlineTable')
      return editInline(text, inline.value, name, entry);

    const isOurs = (node: AST.TOMLTable | AST.TOMLKeyValue): boolean => {
      const path = pathOf(node);
      return path[0] === section && path[1] === name;
    };
    const ours = parts
      .flatMap((part) => (part.type === 'TOMLTable' && !isOurs(part) ? part.body : [part]))
      .filter(isOurs);
    const table = entry && [`[${key(section)}.${key(name)}]`, ...pairs(entry)].join(eol);
    // A new header in the place of anything but a table would take over the keys after it.
    const place = table && ours.find(({ type }) => type === 'TOMLTable');
    let edited = text;
    for (const node of ours.reverse()) {
      const [start, end] = node.range;
      if (node === place) edited = splice(edited, start, end, table);
      else if (node.type === 'TOMLTable') edited = cut(edited, blankLineBefore(edited, start), end);
      else edited = cut(edited, start, end);
    }
    if (!table || place) return edited;
    return `${edited}${edited.trim() && (edited.endsWith('\n') ? eol : eol + eol)}${table}${eol}`;
  },
};

function treeOf(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.1' });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    // The library reports a missing value at whatever comes next.
    const line = error.message.startsWith('Unspecified')
      ? text.slice(0, error.index).trimEnd().split('\n').length
      : error.lineNumber;
    throw new Error(`line ${line}: ${error.message}`);
  }
}

function pathOf(node: AST.TOMLTable | AST.TOMLKeyValue): (string | number)[] {
  if (node.type === 'TOMLTable') return node.resolvedKey;
  return [...(node.parent.type === 'TOMLTable' ? node.parent.resolvedKey : []), ...getStaticTOMLValue(node.key)];
}

function blankLineBefore(text: string, at: number): number {
  const start = lineStart(text, at);
  return text.slice(start, at).trim()
    ? at
    : start - (/\n(\r?\n)$/.exec(text.slice(Math.max(0, start - 3), start))?.[1]?.length ?? 0);
}

function editInline(text: string, table: AST.TOMLInlineTable, name: string, entry: JsonObject | undefined): string {
  const kept = table.body.filter((pair) => pathOf(pair)[0] !== name).map(({ range }) => text.slice(...range));
  const all = [...kept, ...(entry ? pairs({ [name]: entry }) : [])];
  return splice(text, ...table.range, `{ ${all.join(', ')} }`);
}

function key(name: string): string {
  return /^[\w-]+$/.test(name) ? name : literal(name);
}

function pairs(object: JsonObject): string[] {
  return Object.entries(object).map(([name, value]) => `${key(name)} = ${literal(value)}`);
}

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  return isObject(value) ? `{ ${pairs(value).join(', ')} }` : JSON.stringify(value).replaceAll('\x7f', '\\u007F');
}
