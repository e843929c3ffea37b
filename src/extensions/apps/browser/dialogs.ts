import { messageOf } from '../../../base/errors.js';

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(text: string, className: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(element('button', `t-button ${className}`, text), { type: 'button', onclick });
}

let lastTouched = 0;

addEventListener(
  'click',
  ({ target }) => {
    if (!(target instanceof Element) || target.closest('.t-float')) return;
    lastTouched = target.getBoundingClientRect().bottom;
    document.querySelector('.t-notice')?.remove();
  },
  true,
);

/** A frame may be far taller than the screen, so its top or middle can be out of sight. The last click was not. */
function float(box: HTMLElement): void {
  // A short frame grows to hold it.
  if (innerHeight < box.offsetHeight + 16) document.body.style.minHeight = `${box.offsetHeight + 16}px`;
  box.style.top = `${Math.max(8, Math.min(lastTouched + 8, innerHeight - box.offsetHeight - 8))}px`;
}

/** Shows why something did not work, until the next click. */
export function notice(problem: unknown): void {
  document.querySelector('.t-notice')?.remove();
  const box = element(
    'div',
    't-float t-notice t-alert',
    element('span', '', messageOf(problem)),
    button('Dismiss', '', () => box.remove()),
  );
  box.role = 'alert';
  box.dataset.tone = 'danger';
  document.body.append(box);
  float(box);
}

/** Sandboxes refuse `window.confirm`. */
export function confirmInPage(question: string): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = button('Cancel', '', () => dialog.close());
    const actions = element(
      'div',
      't-row',
      cancel,
      button('OK', 't-primary', () => dialog.close('ok')),
    );
    const dialog: HTMLDialogElement = element('dialog', 't-float t-card t-stack', element('p', '', question), actions);
    dialog.ariaLabel = question;
    dialog.onclose = () => {
      dialog.remove();
      document.body.style.minHeight = '';
      resolve(dialog.returnValue === 'ok');
    };
    // Outside the body, so that a swap there cannot take it away unanswered.
    document.documentElement.append(dialog);
    dialog.showModal();
    float(dialog);
  });
}
