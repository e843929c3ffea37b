import { onTestFinished, vi } from 'vitest';

/** Sets this process's clock forward for the rest of the test. Timers are left alone. */
export function skipTime(ms) {
  const now = vi.isMockFunction(Date.now) ? Date.now.getMockImplementation() : Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}
