import * as clack from '@clack/prompts';
import { findHosts, HOSTS, type HostName } from '../install/hosts.js';

export const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY);

/** The answer to a prompt. Ctrl-C ends the command. */
export async function answerTo<T>(asking: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await asking;
  if (!clack.isCancel(answer)) return answer as Exclude<T, symbol>;
  clack.cancel('Stopped.');
  process.exit(130);
}

/** Offers the hosts that are on this machine. Without a terminal, it names them in an error. */
export async function chooseHosts(message: string, required = true): Promise<HostName[]> {
  const found = findHosts();
  const all = Object.keys(HOSTS) as HostName[];
  if (!interactive) {
    const here =
      found.length > 0 ? `These are on this machine: ${found.join(', ')}.` : 'None was found on this machine.';
    throw new Error(`Name a host with --host: ${all.join(', ')}. ${here}`);
  }
  const options = (found.length > 0 ? found : all).map((value) => ({ value, label: HOSTS[value].title }));
  return answerTo(clack.multiselect<HostName>({ message, options, required }));
}
