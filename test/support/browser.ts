import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { needs } from './programs.js';

const OFFLINE = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];

/** Starts Chromium for a suite. It gives a function that opens a page for one test. */
export function useBrowser() {
  const executablePath = needs('chromium', 'chromium-browser', 'google-chrome');
  let browser: import('playwright-core').Browser;
  beforeAll(async () => {
    if (executablePath) browser = await chromium.launch({ executablePath, args: OFFLINE });
  });
  afterAll(() => browser?.close());
  return async (options = {}) => {
    const context = await browser.newContext({ viewport: { width: 1000, height: 800 }, ...options });
    context.setDefaultTimeout(10_000);
    onTestFinished(() => context.close());
    return context.newPage();
  };
}

export const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 20 });

export const textOf = (locator) => eventually(() => locator.allInnerTexts().then((texts) => texts.join('|')));

export async function seriousViolations(frame) {
  await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate('axe.run({ iframes: false })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(' ')}`);
}
