import { type Dialog, NoDesktopError, type System } from './dialog.js';

/** Both programs read backslash escapes and markup in these places. */
const escaped = (text: string): string =>
  text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** These labels do not wrap, and would make the window wider than the screen. */
const wrapped = (text: string): string => text.replace(/(?=.{81})(?:.{40,80}\s|.{80})/gu, '$&\n');

function zenityArguments({ kind, message, choices, initial }: Dialog): string[] {
  if (kind === 'message') return ['--info', '--no-markup', '--width=360', `--text=${message}`];
  // A stray Enter from someone who is typing elsewhere must not be a yes.
  if (kind === 'confirm') return ['--question', '--no-markup', '--default-cancel', '--width=360', `--text=${message}`];
  // An entry's label takes no markup, but `_` marks its access key.
  if (kind === 'prompt')
    return [
      '--entry',
      '--width=360',
      `--text=${wrapped(message).replaceAll('\\', '\\\\').replaceAll('_', '__')}`,
      `--entry-text=${initial}`,
    ];
  const columns = ['--column=index', '--column=choice', '--hide-column=1', '--print-column=1', '--hide-header'];
  // The space keeps a choice from being read as an option.
  const rows = choices.flatMap((choice, index) => [String(index), ` ${choice}`]);
  return [
    '--list',
    '--width=360',
    `--height=${Math.min(600, 180 + 28 * choices.length)}`,
    `--text=${escaped(wrapped(message))}`,
    ...columns,
    ...rows,
  ];
}

export const linux: System = {
  remedy: 'Install zenity and notify-send (libnotify).',
  invoke(dialog) {
    const { LC_ALL, LC_CTYPE, LANG, DISPLAY, WAYLAND_DISPLAY } = process.env;
    // Hosts drop LANG, and then text beyond ASCII is refused.
    const env = /utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || '') ? undefined : { LC_ALL: 'C.UTF-8' };
    if (dialog.kind === 'banner')
      return { program: 'notify-send', args: ['--', dialog.title, escaped(dialog.message)], env };
    if (!DISPLAY && !WAYLAND_DISPLAY) throw new NoDesktopError('neither DISPLAY nor WAYLAND_DISPLAY is set.');
    return { program: 'zenity', args: [`--title=${dialog.title}`, ...zenityArguments(dialog)], env };
  },
  read({ code, stdout, stderr }, { kind }) {
    if (code === 0) return stdout.replace(/\n$/, '');
    // zenity exits with 1 both for No and when it has no display.
    if (code === 1 && kind !== 'banner' && !/open display|init server/i.test(stderr)) return false;
    throw new NoDesktopError(stderr.trim().slice(-500) || 'the dialog was ended from outside.');
  },
};
