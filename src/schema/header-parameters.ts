import { eachNode, type JsonSchema, typesOf } from './json-schema.js';

/** An argument that 2026-07-28 clients repeat in an `Mcp-Param-*` header, for proxies to route by. */
export interface HeaderParameter {
  readonly header: string;
  readonly path: readonly string[];
}

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** Finds the `x-mcp-header` marks in a schema. A wrong one throws, as clients would silently hide the tool. */
export function findHeaderParameters(schema: JsonSchema, where: string): HeaderParameter[] {
  const found: HeaderParameter[] = [];
  eachNode(schema, (node, steps) => {
    const name = node['x-mcp-header'];
    if (name === undefined) return;
    const header = `Mcp-Param-${name}`;
    const types = typesOf(node).filter((type) => type !== 'null');
    const rules: [kept: boolean, rule: string][] = [
      [typeof name === 'string' && TOKEN.test(name), 'be a valid header name'],
      [!found.some((other) => other.header.toLowerCase() === header.toLowerCase()), 'be used once'],
      [types.length === 1 && /string|integer|boolean/.test(`${types}`), 'mark a string, integer or boolean'],
      [steps.every((step, at) => at % 2 === 1 || step === 'properties'), 'mark a field outside any array or union'],
    ];
    const broken = rules.find(([kept]) => !kept);
    if (broken) throw new TypeError(`${where} has an x-mcp-header, ${JSON.stringify(name)}, that must ${broken[1]}.`);
    found.push({ header, path: steps.filter((_, at) => at % 2 === 1) });
  });
  return found;
}
