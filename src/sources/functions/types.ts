import { ts } from 'ts-morph';
import type { JsonSchema } from '../../schema/json-schema.js';
import { DATE_NODE } from '../../schema/vendors.js';

const { TypeFlags: Is, SymbolFlags, ModifierFlags } = ts;
const { Accessor, GetAccessor } = SymbolFlags;

const HIDING_TAGS = ['internal', 'private', 'protected', 'ignore', 'hidden'];
const NUMBER_TAGS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
/** A generic type can give a new type at each level, for ever. */
const MOST_DEPTH = 40;

/** A type that JSON cannot carry. The message completes "The parameter …". */
export class Undescribable extends Error {}

export function documentation(symbol: ts.Symbol | ts.Signature, checker: ts.TypeChecker): string | undefined {
  return (
    ts
      .displayPartsToString(symbol.getDocumentationComment(checker))
      .replace(/\r\n?/g, '\n')
      .replace(/^- /, '')
      .trim() || undefined
  );
}

export function isHidden(symbol: ts.Symbol): boolean {
  return (
    symbol.name.startsWith('#') ||
    String(symbol.escapedName).startsWith('__@') ||
    (symbol.declarations ?? []).some(
      (node) =>
        ts.getCombinedModifierFlags(node) & (ModifierFlags.Private | ModifierFlags.Protected) ||
        // An export's comment is on the statement around it.
        [node, ts.isExportSpecifier(node) ? node.parent.parent : node].some((one) =>
          ts.getJSDocTags(one).some(({ tagName }) => HIDING_TAGS.includes(tagName.text)),
        ),
    )
  );
}

export const partsOf = (type: ts.Type): readonly ts.Type[] => (type.isUnion() ? type.types : [type]);
export const mayBeAbsent = (type: ts.Type): boolean =>
  partsOf(type).some(({ flags }) => flags & (Is.Undefined | Is.Void));

/** A `Set` or a `Map` as it is sent. Described, its items lose their private fields like any other result. */
function collection([first = {}, value]: JsonSchema[]): JsonSchema {
  if (!value) return { type: 'array', items: first };
  const byName = { type: 'object', properties: {}, additionalProperties: value };
  if (first.type === 'string') return byName;
  return { anyOf: [byName, { type: 'array', items: { type: 'array', prefixItems: [first, value], maxItems: 2 } }] };
}

/** Writes JSON Schemas from the checker's resolved types, so generics, mapped types and `z.infer` need no code here. */
export class TypeDescriber {
  readonly #definitions: Record<string, JsonSchema> = {};
  readonly #names = new Map<ts.Type, string>();
  readonly #done = new Map<ts.Type, JsonSchema>();
  readonly #open = new Set<ts.Type>();

  /** In an output, what cannot be described is left open, since results have their own conversion. */
  constructor(
    readonly checker: ts.TypeChecker,
    readonly side: 'input' | 'output',
  ) {}

  /** Adds the definitions that the schemas made so far refer to. */
  finish(root: JsonSchema): JsonSchema {
    return this.#names.size > 0 ? { ...root, $defs: this.#definitions } : root;
  }

  describe(type: ts.Type, path = ''): JsonSchema {
    const { checker } = this;
    const { flags } = type;
    if (flags & Is.Any && (type as { intrinsicName?: string }).intrinsicName !== 'any')
      return this.#refuse(path, 'cannot be found');
    if (flags & (Is.Any | Is.Unknown)) return {};
    if (flags & Is.Boolean) return { type: 'boolean' };
    if (type.isUnion()) return this.#union(type, path);
    if (type.isStringLiteral() || type.isNumberLiteral()) return { type: typeof type.value, enum: [type.value] };
    if (flags & Is.BooleanLiteral) return { type: 'boolean', enum: [checker.typeToString(type) === 'true'] };
    if (flags & Is.StringLike) return { type: 'string' };
    if (flags & Is.NumberLike) return { type: 'number' };
    if (flags & Is.Null || (flags & Is.VoidLike && this.side === 'output')) return { type: 'null' };
    if (flags & Is.NonPrimitive) return { type: 'object', additionalProperties: true };
    if (flags & Is.Instantiable)
      return this.describe(checker.getBaseConstraintOfType(type) ?? checker.getUnknownType(), path);
    // A branded string is a string.
    const primitive = type.isIntersection()
      ? type.types.find((part) => part.flags & (Is.StringLike | Is.NumberLike))
      : undefined;
    if (primitive) return this.describe(primitive, path);
    if (!(flags & (Is.Object | Is.Intersection))) return this.#refuse(path, `is ${checker.typeToString(type)}`);
    if (type.symbol?.name === 'Date' && type.getProperty('getTime')) return { ...DATE_NODE };
    return this.#shared(type, path);
  }

  /** What the comment on a field or parameter adds to its schema. */
  notes(symbol: ts.Symbol): JsonSchema {
    const schema: JsonSchema = { description: documentation(symbol, this.checker) };
    for (const { name, text } of this.side === 'input' ? symbol.getJsDocTags(this.checker) : []) {
      const value = ts.displayPartsToString(text).trim();
      if (NUMBER_TAGS.includes(name) && Number.isFinite(Number.parseFloat(value)))
        schema[name] = Number.parseFloat(value);
      else if (name === 'pattern' || name === 'format') schema[name] = value;
      else if (name === 'integer') schema.type = 'integer';
    }
    return schema;
  }

  /** Describes an object once. One that contains itself, or is used again, becomes a definition. */
  #shared(type: ts.Type, path: string): JsonSchema {
    if (this.#open.has(type) || this.#done.has(type)) {
      const name =
        this.#names.get(type) ??
        `${(type.aliasSymbol ?? type.symbol)?.name.replace(/\W/g, '') ?? 'Type'}${this.#names.size + 1}`;
      this.#names.set(type, name);
      this.#definitions[name] = this.#done.get(type) ?? {};
      return { $ref: `#/$defs/${name}` };
    }
    if (this.#open.size > MOST_DEPTH) return this.#refuse(path, 'nests without end');
    this.#open.add(type);
    const schema = this.#object(type, path);
    this.#open.delete(type);
    this.#done.set(type, schema);
    const name = this.#names.get(type);
    if (name) this.#definitions[name] = schema;
    return schema;
  }

  #union(type: ts.UnionType, path: string): JsonSchema {
    const parts = type.types.filter(({ flags }) => !(flags & Is.VoidLike));
    const booleans = parts.filter(({ flags }) => flags & Is.BooleanLiteral);
    const branches: JsonSchema[] = booleans.length > 1 ? [{ type: 'boolean' }] : [];
    for (const part of booleans.length > 1 ? parts.filter((one) => !booleans.includes(one)) : parts) {
      const schema = this.describe(part, path);
      const same = schema.enum && branches.find((branch) => branch.enum && branch.type === schema.type);
      if (same) same.enum = [...(same.enum ?? []), ...(schema.enum ?? [])];
      else branches.push(schema);
    }
    return branches.length === 1 ? (branches[0] as JsonSchema) : { anyOf: branches };
  }

  #object(type: ts.Type, path: string): JsonSchema {
    const { checker } = this;
    const items = (): JsonSchema[] =>
      checker.getTypeArguments(type as ts.TypeReference).map((item) => this.describe(item, `${path}[]`));
    if (checker.isArrayType(type)) return { type: 'array', items: items()[0] };
    if (checker.isTupleType(type)) {
      const { minLength, fixedLength } = (type as ts.TupleTypeReference).target;
      const all = items();
      const rest = all.slice(fixedLength);
      const more = rest.length > 0 ? { items: rest.length > 1 ? { anyOf: rest } : rest[0] } : { maxItems: fixedLength };
      return {
        type: 'array',
        ...(fixedLength > 0 && { prefixItems: all.slice(0, fixedLength) }),
        minItems: minLength,
        ...more,
      };
    }
    if (this.side === 'output' && /^(?:Readonly)?(?:Map|Set)$/.test(type.symbol?.name ?? '') && type.getProperty('has'))
      return collection(items());
    const isCallable = (one: ts.Type): boolean => checker.getNonNullableType(one).getCallSignatures().length > 0;
    const members = checker
      .getPropertiesOfType(type)
      .map((symbol) => ({ symbol, type: checker.getTypeOfSymbol(symbol) }));
    const isInstance = (type.symbol?.flags ?? 0) & SymbolFlags.Class;
    const needsBehaviour = members.some(
      ({ symbol, type: its }) =>
        !(symbol.flags & SymbolFlags.Optional) && (isCallable(its) || (isInstance && isHidden(symbol))),
    );
    const isOpaque =
      this.side === 'input' ? needsBehaviour : type.getProperty('toJSON') || (needsBehaviour && !isInstance);
    if (isCallable(type) || isOpaque) return this.#refuse(path, `is ${checker.typeToString(type)}`);

    const fields = members.filter(
      ({ symbol, type: its }) =>
        !isHidden(symbol) &&
        !isCallable(its) &&
        // A getter is a part of a result. A caller cannot give one, and a setter alone has nothing to send.
        !(isInstance && symbol.flags & Accessor && (this.side === 'input' || !(symbol.flags & GetAccessor))) &&
        partsOf(its).some(({ flags }) => !(flags & (Is.VoidLike | Is.Never))),
    );
    const index = checker.getIndexInfosOfType(type)[0];
    const properties = fields.map(({ symbol, type: its }) => {
      const { enum: choices, ...schema } = { ...this.describe(its, `${path}.${symbol.name}`), ...this.notes(symbol) };
      // A field with one fixed value tells the branches of a union apart.
      return [
        symbol.name,
        choices ? { ...schema, ...(choices.length === 1 ? { const: choices[0] } : { enum: choices }) } : schema,
      ];
    });
    const required = fields.filter(
      ({ symbol, type: its }) =>
        !(symbol.flags & SymbolFlags.Optional || mayBeAbsent(its) || its.flags & (Is.Any | Is.Unknown)),
    );
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: required.length > 0 ? required.map(({ symbol }) => symbol.name) : undefined,
      additionalProperties: index ? this.describe(index.type, `${path}[]`) : members.length === 0 || undefined,
    };
  }

  #refuse(path: string, what: string): JsonSchema {
    if (this.side === 'output') return {};
    throw new Undescribable(
      `"${path}" has a type that ${what}${what.startsWith('is') ? ', which JSON cannot carry' : ''}`,
    );
  }
}
