import { effect, signal } from '@preact/signals';

/** The switches that make this host behave as one real host or another. */
export const settings = {
  theme: signal<'light' | 'dark'>(matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'),
  /** Of an app's frame, in pixels. 0 is all the room that there is. */
  width: signal(0),
  dropMeta: signal(false),
  lenient: signal(false),
};

effect(() => {
  document.documentElement.style.colorScheme = settings.theme.value;
});
