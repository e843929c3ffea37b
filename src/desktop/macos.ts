import { readVerdict, type System } from './dialog.js';
import script from './macos.applescript';

export const macos: System = {
  remedy: 'osascript is part of macOS.',
  invoke: ({ kind, title, message, initial, choices }) => ({
    program: '/usr/bin/osascript',
    args: ['-e', script, '--', kind, title, message, initial, ...choices],
  }),
  read: readVerdict,
};
