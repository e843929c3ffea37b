const STEPS: Record<string, (at: number) => number> = {
  ArrowRight: (at) => at + 1,
  ArrowLeft: (at) => at - 1,
  Home: () => 0,
  End: () => -1,
};

function select(chosen: HTMLElement): void {
  // By place and not by id, since one fragment may be in the document twice.
  let panel = chosen.parentElement;
  for (const tab of chosen.parentElement?.children ?? []) {
    panel = panel?.nextElementSibling as HTMLElement | null;
    tab.ariaSelected = String(tab === chosen);
    (tab as HTMLElement).tabIndex = tab === chosen ? 0 : -1;
    if (panel) panel.hidden = tab !== chosen;
    if (tab === chosen) panel?.dispatchEvent(new Event('shown'));
  }
  chosen.focus();
}

const tabOf = ({ target }: Event): HTMLElement | null =>
  target instanceof Element ? target.closest('.t-tabs > [role=tab]') : null;

export function enableTabs(): void {
  addEventListener('click', (event) => {
    const tab = tabOf(event);
    if (tab) select(tab);
  });
  addEventListener('keydown', (event) => {
    const tab = tabOf(event);
    const step = STEPS[event.key];
    if (!tab || !step) return;
    event.preventDefault();
    const tabs = [...(tab.parentElement?.children ?? [])] as HTMLElement[];
    select(tabs.at(step(tabs.indexOf(tab)) % tabs.length) ?? tab);
  });
}
