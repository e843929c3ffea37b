import { release } from 'node:os';
import type { System } from './dialog.js';
import { linux } from './linux.js';
import { macos } from './macos.js';
import { findPowerShell, windows } from './windows.js';

/** What a Linux desktop, or WSL's way to Windows, needs from the environment. Some hosts drop these. */
export const DESKTOP_VARIABLES = [
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'XDG_RUNTIME_DIR',
  'DBUS_SESSION_BUS_ADDRESS',
  'WSL_DISTRO_NAME',
  'WSL_INTEROP',
];

export function currentSystem(): System {
  if (process.platform === 'win32') return windows;
  if (process.platform === 'darwin') return macos;
  // A container on Windows has WSL's kernel too, but no PowerShell.
  return (process.env.WSL_DISTRO_NAME || /microsoft/i.test(release())) && findPowerShell() ? windows : linux;
}
