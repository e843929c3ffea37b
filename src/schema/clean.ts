import { isObject, type JsonObject } from '../protocol/json.js';
import { type JsonSchema, resolveRef, type SubSchema, typesOf } from './json-schema.js';
import { hasType } from './locate.js';

type Test = (value: unknown) => boolean;

const ALWAYS: Test = () => true;
const NEVER: Test = () => false;

/** The keywords that say nothing of a value, or that `members` reads. */
const SILENT =
  /^(?:title|description|default|examples|deprecated|readOnly|writeOnly|contentEncoding|\$schema|\$comment|\$defs|definitions|x-mcp-header|properties|additionalProperties)$/;

const number =
  (test: (value: number) => boolean): Test =>
  (value) =>
    typeof value !== 'number' || test(value);
const array =
  (test: (value: unknown[]) => boolean): Test =>
  (value) =>
    !Array.isArray(value) || test(value);
const text =
  (test: (value: string) => boolean): Test =>
  (value) =>
    typeof value !== 'string' || test(value);

/**
 * A quick test that a JSON value is valid as it stands, with no key to drop. It knows the common keywords, and
 * says no wherever it is not sure. The validator, which is ten times slower, has the last word on those values.
 */
export function cleanTest(root: JsonSchema): Test {
  const made = new Map<SubSchema | undefined, Test>();

  /** Compiles on first use, which also ends the recursion of a schema that contains itself. */
  function testOf(node: SubSchema | undefined): Test {
    if (!isObject(node)) return node === true ? ALWAYS : NEVER;
    let test = made.get(node);
    if (!test) {
      let all: Test[] | undefined;
      test = (value) => {
        all ??= compile(node);
        for (const one of all) if (!one(value)) return false;
        return true;
      };
      made.set(node, test);
    }
    return test;
  }

  function compile(node: JsonSchema): Test[] {
    const keywords = Object.keys(node).filter((keyword) => node[keyword] !== undefined && !SILENT.test(keyword));
    const tests = keywords.map((keyword) => keywordTest(keyword, node[keyword] as never, node));
    return node.properties || node.additionalProperties !== undefined ? [...tests, members(node)] : tests;
  }

  function keywordTest(keyword: string, given: never, node: JsonSchema): Test {
    const bound = typeof given === 'number' ? given : Number.NaN;
    switch (keyword) {
      case 'type': {
        const types = typesOf(node);
        const [only = ''] = types;
        return types.length === 1
          ? (value) => hasType(value, only)
          : (value) => types.some((type) => hasType(value, type));
      }
      case 'required':
        return (value) =>
          !isObject(value) || (given as string[]).every((key) => Object.hasOwn(value, key) && value[key] !== undefined);
      case 'items': {
        const item = testOf(given);
        return array((items) => items.every(item));
      }
      case 'anyOf': {
        const branches = (given as SubSchema[]).map(testOf);
        return (value) => branches.some((branch) => branch(value));
      }
      case '$ref':
        return testOf(resolveRef(given, root));
      case 'enum':
        return (value) => (given as unknown[]).includes(value);
      case 'const':
        return (value) => value === given;
      case 'minimum':
        return number((value) => value >= bound);
      case 'maximum':
        return number((value) => value <= bound);
      case 'minItems':
        return array(({ length }) => length >= bound);
      case 'maxItems':
        return array(({ length }) => length <= bound);
      // A character is one or two units long.
      case 'minLength':
        return text(({ length }) => Math.ceil(length / 2) >= bound);
      case 'maxLength':
        return text(({ length }) => length <= bound);
      default:
        return NEVER;
    }
  }

  function members({ properties = {}, additionalProperties }: JsonSchema): Test {
    const fields = new Map(Object.entries(properties).map(([key, field]) => [key, testOf(field)]));
    const other = testOf(additionalProperties);
    return (value) => {
      if (isObject(value))
        for (const key in value) if (!(fields.get(key) ?? other)((value as JsonObject)[key])) return false;
      return true;
    };
  }

  return testOf(root);
}
