import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { choose, confirm, NoDesktopError, notify, prompt, showMessage } from 'tsugite/desktop';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { mockApi } from '../support/mock.js';
import { BIN, folderWith, launch, ROOT, run, start, stdioServer, tsugite, until } from '../support/processes.js';
import { needs } from '../support/programs.js';

const TRICKY = `--help 作業完了 & <b>"x"</b> 'y' ’z’ $(id) \`a\` C:\\new_dir 100%s`;

const setEnv = (variables) => Object.entries(variables).map(([name, value]) => vi.stubEnv(name, value));
beforeEach(
  () => void setEnv({ DISPLAY: '', WAYLAND_DISPLAY: '', WSL_DISTRO_NAME: '', DBUS_SESSION_BUS_ADDRESS: 'disabled:' }),
);
afterEach(() => vi.unstubAllEnvs());

describe('on a Linux desktop', () => {
  const [xvfb, , , dunst, dbus] = ['Xvfb', 'zenity', 'xdotool', 'dunst', 'dbus-daemon', 'notify-send'].map((name) =>
    needs(name),
  );
  let screen: ReturnType<typeof launch>;
  let DISPLAY: string;
  beforeAll(async () => {
    if (!xvfb) return;
    screen = launch(xvfb, ['-displayfd', '1', '-nolisten', 'tcp', '-noreset', '-screen', '0', '800x600x24']);
    DISPLAY = `:${await until(() => screen.output.stdout.trim())}`;
  });
  afterAll(() => screen?.child.kill());
  beforeEach(() => void setEnv({ DISPLAY, LANG: '', LC_ALL: '', NO_AT_BRIDGE: '1' }));

  const windows = async (title) =>
    (await run('xdotool', ['search', '--onlyvisible', '--name', `^${title}$`])).stdout.trim();
  async function press(title, ...actions) {
    const id = await until(() => windows(title));
    await sleep(300);
    execFileSync('xdotool', ['windowfocus', '--sync', id, ...actions]);
  }

  test('the example shows a box, serves other calls meanwhile, returns after OK, and keeps a log', async () => {
    const cwd = folderWith({}, ['zod']);
    copyFileSync(join(ROOT, 'examples/completion-notice/server.ts'), join(cwd, 'server.ts'));
    const server = stdioServer(join(cwd, 'server.ts'));
    server.send({ id: 1, method: 'tools/call', params: { name: 'DoSomething', arguments: { message: TRICKY } } });
    await until(() => windows('Assistant'));
    await server.request('ping');
    expect(server.messages.map(({ id }) => id)).not.toContain(1);
    await press('Assistant', 'key', 'Return');
    expect((await server.reply(1)).result.content[0].text).toBe(`Completion message displayed: ${TRICKY}`);
    await until(() => readFileSync(join(cwd, 'wire.jsonl'), 'utf8').includes('displayed'));
  });

  test('dialogs take turns, and yes, no and no answer differ', async () => {
    const answers = Promise.all([
      confirm('a', { title: 'one' }),
      confirm('b', { title: 'two' }),
      confirm('c', { title: 'late', timeoutMs: 50 }),
      choose('d', ['--first', TRICKY], { title: 'three' }),
      prompt('e', { title: 'four', initial: TRICKY }),
      prompt('f', { title: 'five' }),
    ]);
    await until(() => windows('one'));
    expect(await windows('two')).toBe('');
    await press('one', 'key', 'Return');
    await press('two', 'key', 'alt+y');
    await press('three', 'key', 'End', 'Return');
    await press('four', 'key', 'Return');
    await press('five', 'key', 'Escape');
    expect(await answers).toEqual([false, true, undefined, TRICKY, TRICKY, false]);
  });

  test('a dialog closes on cancellation, on timeout, and when its server ends', async () => {
    const controller = new AbortController();
    const shown = showMessage('x', { title: 'gone', signal: controller.signal });
    await until(() => windows('gone'));
    controller.abort(new Error('stop'));
    await expect(shown).rejects.toThrow('stop');
    expect(await showMessage('x', { title: 'gone', timeoutMs: 1000 })).toBeUndefined();
    const server = start(process.execPath, [BIN, 'notifier']);
    const params = { name: 'ask_user', arguments: { message: 'x', title: 'left', timeout_seconds: 0.001 } };
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
    await until(() => windows('left'));
    expect(server.output.stdout).toBe('');
    server.child.stdin.end();
    await until(async () => !(await windows('(gone|left)')));
  });

  test('a display that is not there is no "No"', async () => {
    setEnv({ DISPLAY: `${DISPLAY}.9` });
    await expect(confirm('x')).rejects.toThrow(NoDesktopError);
  });

  test('a banner reaches a notification daemon as text', async () => {
    const bus = start(dbus, ['--session', '--nofork', '--print-address']);
    setEnv({ DBUS_SESSION_BUS_ADDRESS: await until(() => bus.output.stdout.trim()) });
    const daemon = start(dunst, ['-print', '-verbosity', 'debug']);
    const asked = ['--session', '--print-reply', '--dest=org.freedesktop.DBus', '/', 'org.freedesktop.DBus.ListNames'];
    await until(async () => (await run('dbus-send', asked)).stdout.includes('Notifications'));
    expect(
      (await tsugite(['call', 'notify', `message=${TRICKY}`, 'title=-t 完了', '--', process.execPath, BIN, 'notifier']))
        .code,
    ).toBe(0);
    await until(() => daemon.output.stdout.includes('formatted'));
    expect(daemon.output.stdout).toContain("summary: '-t 完了'");
    expect(daemon.output.stdout).toContain(
      `body: '${TRICKY.replace('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}'`,
    );
  });
});

describe('the Windows script, under PowerShell 7 and by way of WSL', () => {
  const pwsh = needs('pwsh');

  test.each([
    ['a banner', () => notify(TRICKY, { title: '題' }), 'OK', undefined, ['題', TRICKY]],
    [
      'a box',
      () => showMessage(`${TRICKY}\n2`, { title: '2030-01-01T00:00:00Z' }),
      'OK',
      true,
      ['2030-01-01T00:00:00Z', `${TRICKY}\n2`],
    ],
    ['no', () => confirm(''), 'Cancel', false, ['Assistant', '']],
    ['a choice', () => choose('?', ['a,b', TRICKY]), 'OK', TRICKY, ['Assistant', '?', 'a,b', TRICKY]],
    ['typed text', () => prompt('?', { initial: TRICKY }), 'OK', TRICKY, ['Assistant', '?', TRICKY]],
  ])('keeps the text of %s', async (_, show, ANSWER, answer, texts) => {
    const script = `#!/bin/sh\nSCRIPT=$4 exec '${pwsh}' -NoProfile -File '${ROOT}test/fixtures/windows-forms.ps1'`;
    const folder = folderWith({ 'powershell.exe': script });
    chmodSync(join(folder, 'powershell.exe'), 0o755);
    const SHOWN = join(folder, 'shown.json');
    setEnv({
      PATH: `${folder}:${process.env.PATH}`,
      WSL_DISTRO_NAME: 'test',
      SystemRoot: folder,
      HOME: folder,
      SHOWN,
      ANSWER,
    });
    setEnv({
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    });
    expect(await show()).toBe(answer);
    expect(JSON.parse(readFileSync(SHOWN, 'utf8'))).toEqual(texts);
  });
});

describe.skipIf(process.platform !== 'linux')('with no desktop', () => {
  const call = (tool, message, ...options) =>
    tsugite(['call', tool, `message=${message}`, '--', process.execPath, BIN, 'notifier', ...options]);

  test('that is an error of its own, and a text past the limit is refused', async () => {
    await expect(showMessage('x'.repeat(3980))).rejects.toThrow(NoDesktopError);
    await expect(showMessage('x'.repeat(4001))).rejects.toThrow('at most 4000');
    await expect(notify('x')).rejects.toThrow(NoDesktopError);
    expect(await call('ask_user', 'x')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no desktop.*Do not retry/s),
    });
  });

  async function webhook(status) {
    const { got, url } = await mockApi((_, response) => response.writeHead(status, { location: '/elsewhere' }).end());
    return { got, url: `${url}/s3cret` };
  }

  test.each([
    ['slack', '"text":"Assistant\\n完了 &lt;!channel&gt; @\u2060everyone a@b.example"'],
    ['discord', '"allowed_mentions":{"parse":[]}'],
    ['ntfy', '完了 <!channel> @\u2060everyone'],
    ['json', '{"title":"Assistant","message":"完了 '],
  ])('a %s webhook still gets the message, with no mention', async (format, expected) => {
    const { got, url } = await webhook(200);
    const outcome = await call(
      'notify',
      '完了 <!channel> @everyone a@b.example',
      '--webhook',
      url,
      '--webhook-format',
      format,
    );
    expect(outcome).toMatchObject({ code: 0, stdout: expect.stringContaining('posted to the webhook') });
    expect(got[0].body).toContain(expected);
  });

  test('a webhook that redirects is not followed, and its URL is not told', async () => {
    const { got, url } = await webhook(307);
    const { code, stderr } = await call('notify', 'x', '--webhook', url);
    expect([code, got.length, stderr.includes('status 307'), stderr.includes('s3cret')]).toEqual([1, 1, true, false]);
  });
});
