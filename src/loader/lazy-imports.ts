import { resolve } from 'node:path';
import type { Metafile, Plugin } from 'esbuild';

type Edge = Metafile['inputs'][string]['imports'][number];

/**
 * esbuild starts a module lazily if anything imports it lazily, even dead code. Where its package says that it has
 * no side effects, as zod does, esbuild can then leave that start out for the module's other importers. This gives
 * the settings with which to build again, or nothing if a bundle is not at risk.
 */
export function mendLazyImports({
  inputs,
  outputs,
}: Metafile): { plugin: Plugin; ignoreAnnotations: boolean } | undefined {
  const [{ inputs: kept = {}, entryPoint = '' } = {}] = Object.values(outputs);
  const importsOf = (file: string): Edge[] => inputs[file]?.imports.filter(({ external }) => !external) ?? [];
  const isEager = ({ kind }: Edge): boolean => kind === 'import-statement';
  const isLive = ({ kind, path }: Edge): boolean => kind !== 'dynamic-import' || path in kept;

  function reach(from: string[], follows: (edge: Edge) => boolean): Set<string> {
    const found = new Set(from);
    for (const file of found) for (const edge of importsOf(file)) if (follows(edge)) found.add(edge.path);
    return found;
  }

  /** Whether any package's module starts lazily. This package's own files claim nothing about side effects. */
  function isAtRisk(counts: (edge: Edge) => boolean): boolean {
    const lazy = [...reach([entryPoint], counts)].flatMap(importsOf).filter((edge) => counts(edge) && !isEager(edge));
    const started = reach(
      lazy.map(({ path }) => path),
      counts,
    );
    return [...started].some(
      (file) => inputs[file]?.format === 'esm' && /node_modules\/(?!tsugite\/dist\/)/.test(file),
    );
  }

  if (!isAtRisk(() => true)) return undefined;
  const dead = new Set(
    Object.keys(inputs).flatMap((file) =>
      importsOf(file).flatMap((edge) => (isLive(edge) ? [] : `${resolve(file)} ${edge.original}`)),
    ),
  );
  const plugin: Plugin = {
    name: 'dead-imports',
    setup: (builder) =>
      builder.onResolve({ filter: /./ }, ({ path, importer, kind }) =>
        kind === 'dynamic-import' && dead.has(`${importer} ${path}`) ? { path, external: true } : undefined,
      ),
  };
  return { plugin, ignoreAnnotations: isAtRisk(isLive) };
}
