import { isObject, type JsonObject, own } from '../base/json.js';
import type { JsonSchema, Side, SubSchema } from './json-schema.js';

/** What branches are chosen for. With `possible`, every branch is kept that a library might take. */
export type Purpose = Side | 'possible';

type Parts = readonly JsonSchema[];

const names = (parts: Parts, key: string): boolean =>
  parts.some(({ properties }) => own(properties, key) !== undefined);

const isOpen = (parts: Parts): boolean =>
  !parts.some((part) => part.properties) || parts.some((part) => part.additionalProperties ?? part.patternProperties);

const isTag = (field: SubSchema): boolean => isObject(field) && ('const' in field || field.enum !== undefined);

/**
 * The branches of a union that an object is likeliest to be meant for, whether or not it is valid. Each test narrows
 * them down, unless it would leave none. A branch's `parts` are itself, with what it refers to and is combined with.
 */
export function likeliest<Branch extends { parts: Parts }>(
  branches: Branch[],
  value: JsonObject,
  purpose: Purpose,
  admits: (node: SubSchema, value: unknown) => boolean,
): Branch[] {
  let keys: string[] | undefined;
  const fieldsFit = (parts: Parts, isJudged: (field: SubSchema) => boolean): boolean =>
    parts.every(({ properties = {} }) =>
      Object.entries(properties).every(
        ([key, field]) => !isJudged(field) || own(value, key) == null || admits(field, value[key]),
      ),
    );
  const hasRequired = (parts: Parts): boolean =>
    parts.every(({ required = [] }) => required.every((key) => Object.hasOwn(value, key)));
  const sharesKey = ({ properties = {} }: JsonSchema): boolean =>
    Object.keys(properties).some((key) => Object.hasOwn(value, key));
  // A branch whose tags fit only because it has none of the value's keys is not the one that was meant.
  const hasTags = (parts: Parts): boolean => fieldsFit(parts, isTag) && (hasRequired(parts) || parts.some(sharesKey));
  const hasTypes = (parts: Parts): boolean => fieldsFit(parts, () => true);
  const takesKeys = (parts: Parts): boolean => {
    keys ??= Object.keys(value);
    return isOpen(parts) || keys.every((key) => names(parts, key));
  };
  // An input's types can be repaired, and an output's keys can be dropped.
  const finer = [hasRequired, ...(purpose === 'input' ? [takesKeys, hasTypes] : [hasTypes, takesKeys])];
  // With a tag that no branch has, any of them may be meant.
  const tagged = branches.filter(({ parts }) => hasTags(parts));
  if (purpose === 'possible') return tagged.length > 0 ? tagged : branches;
  const tests = tagged.length > 0 ? finer : [(parts: Parts) => parts.some(sharesKey)];
  return tests.reduce(
    (left, test) => {
      const narrowed = left.length > 1 ? left.filter(({ parts }) => test(parts)) : left;
      return narrowed.length > 0 ? narrowed : left;
    },
    tagged.length > 0 ? tagged : branches,
  );
}
