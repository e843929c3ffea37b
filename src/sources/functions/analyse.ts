import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ToolAnnotations } from '@modelcontextprotocol/client';
import { Project, ts } from 'ts-morph';
import { isObject } from '../../base/json.js';
import { foldersAbove } from '../../loader/cache.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { documentation, isHidden, mayBeAbsent, partsOf, TypeDescriber, Undescribable } from './types.js';

/** How one parameter gets its value: from a field of the input, the whole input, or the call's signal. */
export type Parameter = { field: string; rest?: boolean } | 'input' | 'signal';

/** An exported function or method. It is plain data, so it can be cached, or baked into a build. */
export interface Described {
  name: string;
  /** The export, and the method on it if any. */
  path: [string, string?];
  description?: string;
  annotations?: ToolAnnotations;
  parameters?: Parameter[];
  input?: JsonSchema;
  output?: JsonSchema;
  /** Why it cannot be a tool. That is an error only if it is picked. */
  problem?: string;
}

const HINT_TAGS: Record<string, keyof ToolAnnotations> = {
  readonly: 'readOnlyHint',
  destructive: 'destructiveHint',
  idempotent: 'idempotentHint',
};

/** Describes a module's functions. `inputs` are the files that the description depends on. */
export function analyse(file: string): { functions: Described[]; inputs: string[] } {
  const configs = foldersAbove(file).map((folder) => join(folder, 'tsconfig.json'));
  const project = new Project({
    tsConfigFilePath: configs.find(existsSync),
    skipAddingFilesFromTsConfig: true,
    skipFileDependencyResolution: true,
    // As the file is run: by a bundler's rules. Without null checks, `string | null` would lose its null.
    compilerOptions: {
      allowJs: true,
      strictNullChecks: true,
      target: ts.ScriptTarget.ESNext,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      jsx: ts.JsxEmit.Preserve,
    },
  });
  const source = project.addSourceFileAtPath(file);
  const program = project.getProgram().compilerObject;
  const checker = program.getTypeChecker();
  const isOwn = (node: ts.Node | undefined): boolean => {
    const its = node?.getSourceFile();
    return its !== undefined && (its === source.compilerNode || !its.fileName.includes('/node_modules/'));
  };
  const isOffered = (symbol: ts.Symbol): boolean =>
    !symbol.name.startsWith('_') && !isHidden(symbol) && isOwn(symbol.declarations?.[0]);

  const module = checker.getSymbolAtLocation(source.compilerNode);
  const functions = (module ? checker.getExportsOfModule(module) : []).flatMap((exported): Described[] => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const notInstances = ts.SymbolFlags.Class | ts.SymbolFlags.Enum | ts.SymbolFlags.ValueModule;
    const isValue =
      symbol.flags & ts.SymbolFlags.Function || (symbol.flags & ts.SymbolFlags.Value && !(symbol.flags & notInstances));
    if (!isValue || !isOffered(exported) || !isOffered(symbol)) return [];
    const type = checker.getTypeOfSymbol(symbol);
    const isDefault = exported.name === 'default';
    if (type.getCallSignatures().length > 0) {
      const declared = ts.getNameOfDeclaration(symbol.valueDeclaration)?.getText();
      return [describe(isDefault ? (declared ?? 'run') : exported.name, [exported.name], symbol, checker)];
    }
    if (type.symbol && isHidden(type.symbol)) return [];
    return checker
      .getPropertiesOfType(type)
      .filter((member) => isOffered(member) && checker.getTypeOfSymbol(member).getCallSignatures().length > 0)
      .map((member) =>
        describe(
          isDefault ? member.name : `${exported.name}_${member.name}`,
          [exported.name, member.name],
          member,
          checker,
        ),
      );
  });
  const read = program.getSourceFiles().map(({ fileName }) => fileName);
  const extended =
    (project.getCompilerOptions().configFile as ts.TsConfigSourceFile | undefined)?.extendedSourceFiles ?? [];
  return { functions, inputs: [...configs, ...extended, ...read.filter(existsSync)] };
}

function describe(name: string, path: Described['path'], symbol: ts.Symbol, checker: ts.TypeChecker): Described {
  const [signature, ...overloads] = checker.getTypeOfSymbol(symbol).getCallSignatures() as [
    ts.Signature,
    ...ts.Signature[],
  ];
  const hints = symbol.getJsDocTags(checker).flatMap((tag) => HINT_TAGS[tag.name.toLowerCase()] ?? []);
  const described: Described = {
    name,
    path,
    description: documentation(symbol, checker) ?? documentation(signature, checker),
    annotations: hints.length > 0 ? Object.fromEntries(hints.map((hint) => [hint, true])) : undefined,
  };
  const fail = (at: ts.Symbol, why: string): Described => {
    const node = (at.valueDeclaration ?? symbol.declarations?.[0]) as ts.Node;
    const line = node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
    return { ...described, problem: `${node.getSourceFile().fileName}:${line}: ${why}` };
  };
  if (overloads.length > 0) return fail(symbol, `${name} has overloads, and a tool has one signature`);

  const describer = new TypeDescriber(checker, 'input');
  const parameters: Parameter[] = [];
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  let only: JsonSchema | undefined;
  for (const [at, parameter] of signature.parameters.entries()) {
    const type = checker.getTypeOfSymbol(parameter);
    const node = parameter.valueDeclaration as ts.ParameterDeclaration | undefined;
    if (checker.getNonNullableType(type).symbol?.name === 'AbortSignal') {
      parameters.push('signal');
      continue;
    }
    const field =
      node && !ts.isIdentifier(node.name) ? `options${'options' in properties ? at + 1 : ''}` : parameter.name;
    try {
      only = describer.describe(type, field);
      properties[field] = { ...only, ...describer.notes(parameter), default: literalOf(node?.initializer) };
    } catch (error) {
      if (!(error instanceof Undescribable)) throw error;
      return fail(parameter, `in ${name}, the parameter ${error.message}`);
    }
    parameters.push({ field, rest: Boolean(node?.dotDotDotToken) });
    const isOptional = node && (node.dotDotDotToken || node.initializer || checker.isOptionalParameter(node));
    if (!isOptional && !mayBeAbsent(type)) required.push(field);
  }
  // A lone object's fields are the tool's own, unless leaving the whole object out means something.
  const isWhole =
    Object.keys(properties).length === 1 &&
    only?.type === 'object' &&
    !only.additionalProperties &&
    (required.length > 0 || !only.required);
  return {
    ...described,
    parameters: parameters.map((parameter) => (isWhole && parameter !== 'signal' ? 'input' : parameter)),
    input: describer.finish(
      isWhole
        ? (only as JsonSchema)
        : { type: 'object', properties, required: required.length > 0 ? required : undefined },
    ),
    output: outputOf(checker.getAwaitedType(signature.getReturnType()), checker),
  };
}

/** Text needs no schema, and neither does nothing. */
function outputOf(type: ts.Type | undefined, checker: ts.TypeChecker): JsonSchema | undefined {
  if (
    !type ||
    partsOf(type).every(({ flags }) => flags & (ts.TypeFlags.StringLike | ts.TypeFlags.VoidLike | ts.TypeFlags.Never))
  )
    return undefined;
  const describer = new TypeDescriber(checker, 'output');
  const schema = describer.describe(type);
  const { content, isError, structuredContent, _meta, ...others } = schema.properties ?? {};
  const isWireResult = isObject(content) && content.type === 'array' && Object.keys(others).length === 0;
  if (Object.keys(schema).length === 0 || isWireResult) return undefined;
  return describer.finish(mayBeAbsent(type) ? { anyOf: [schema, { type: 'null' }] } : schema);
}

function literalOf(node: ts.Expression | undefined): unknown {
  if (node && ts.isStringLiteralLike(node)) return node.text;
  try {
    return JSON.parse(node?.getText() ?? '');
  } catch {
    return undefined;
  }
}
