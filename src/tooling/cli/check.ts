import { findings, modelsList } from '../check/findings.js';
import { survey } from '../check/survey.js';
import { type Credentials, readTarget } from './targets.js';
import { print, printable, styled } from './terminal.js';

/** Of findings that share a rule and a fix, only this many are printed. */
const MOST_ALIKE = 5;

export async function check(
  word: string | undefined,
  options: Credentials & { json?: boolean; strict?: boolean },
  command: string[],
): Promise<void> {
  const seen = await survey(await readTarget(word, command, options));
  const found = findings(seen);
  const errors = found.filter(({ level }) => level === 'error').length;
  const { count, tokens } = modelsList(seen);
  const startMs = seen.startMs && Math.round(seen.startMs);
  const skills = seen.skills?.count;
  if (errors > 0 || (options.strict && found.length > 0)) process.exitCode = 1;
  if (options.json) {
    print(JSON.stringify({ server: seen.name, tools: count, tokens, skills, startMs, findings: found }, null, 2));
    return;
  }
  const alike = new Map<string, number>();
  for (const { level, rule, hosts, problem, fix } of found) {
    const times = (alike.get(rule + fix) ?? 0) + 1;
    alike.set(rule + fix, times);
    if (times <= MOST_ALIKE)
      print(
        `${styled(level === 'error' ? 'red' : 'yellow', level)} ${printable(problem)}\n  Hosts: ${hosts}\n  Fix: ${fix}\n`,
      );
    else if (times === MOST_ALIKE + 1) print('There are more like that. --json lists them all.\n');
  }
  const counted = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;
  const size = `${counted(count, 'tool')}, about ${tokens} tokens${skills === undefined ? '' : `, ${counted(skills, 'skill')}`}${startMs ? `, starts in ${startMs} ms` : ''}`;
  print(`${printable(seen.name)}: ${size}. ${counted(errors, 'error')}, ${counted(found.length - errors, 'warning')}.`);
}
