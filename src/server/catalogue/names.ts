/** What each host demands of a tool's name. Lengths leave room for the prefix that the host adds. */
const NAME_RULES: readonly { host: string; longest: (server: string) => number; characters?: RegExp }[] = [
  { host: 'Claude Desktop', longest: () => 64, characters: /^[\w-]+$/ },
  { host: 'VS Code', longest: (server) => 64 - Math.min(18, `mcp_${server}_`.length) },
  { host: 'Cursor', longest: (server) => 59 - server.length },
  { host: 'Gemini CLI', longest: (server) => 63 - `mcp_${server}_`.length },
];

/** For each host that refuses a tool's name, what it wants instead. */
export function nameObjections(name: string, server: string): { host: string; wants: string }[] {
  return NAME_RULES.flatMap(({ host, longest, characters }) => {
    if (characters && !characters.test(name)) return { host, wants: 'only A-Z, a-z, 0-9, _ and -' };
    return name.length > longest(server) ? { host, wants: `at most ${longest(server)} characters` } : [];
  });
}

const MOST_WARNINGS = 10;

/** Warns on stderr about the names that some hosts refuse, without flooding it for a large catalogue. */
export function nameWarner(server: string): (name: string) => void {
  const warned = new Set<string>();
  return (name) => {
    if (warned.size > MOST_WARNINGS || warned.has(name)) return;
    const objections = nameObjections(name, server).map(({ host, wants }) => `${host} takes ${wants}`);
    if (objections.length === 0) return;
    console.error(
      warned.add(name).size > MOST_WARNINGS
        ? 'tsugite: more tools have names that some hosts refuse.'
        : `tsugite: the tool "${name}" is served, but some hosts refuse its name: ${objections.join('; ')}.`,
    );
  };
}
