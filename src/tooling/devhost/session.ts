import type { Client, Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../base/errors.js';
import { prepare } from '../../loader/load.js';
import { BIN } from '../../loader/package.js';
import { REVISION_NAMES } from '../../protocol/revisions.js';
import { APPS_CAPABILITY, readLists } from '../../transport/client/lists.js';
import { ProgramTransport } from '../../transport/client/program.js';
import { connectTarget, describeTarget, disconnect, type Target } from '../../transport/client/target.js';
import { connectionName } from '../../transport/wirelog/record.js';
import { ENDPOINT_MARK } from './child.js';
import type { Feed } from './feed.js';
import { Questions } from './questions.js';
import { SourceWatcher } from './watcher.js';
import type { Status } from './wire.js';

const CAPABILITIES = { ...APPS_CAPABILITY, elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

/** How long a server that is being replaced gets to exit. */
const EXIT_MS = 100;
const STDERR_LINES_SHOWN = 40;

/** One start of the server. */
export interface Run {
  readonly name: string;
  readonly client: Client;
  /** The URL of a file's own HTTP endpoint, or else why there is none. */
  readonly endpoint: Promise<string>;
}

/** The host's connection to its one target, which it makes again after each save. */
export class Session {
  readonly questions: Questions;
  /** Rejects with what is wrong with the server. */
  run!: Promise<Run>;
  readonly #watcher = new SourceWatcher(() => this.restart(this.#status.pinned));
  #status: Status;
  #transport: Transport | undefined;

  constructor(
    readonly target: Target | { file: string; source: string },
    readonly feed: Feed,
    endpoint: string | undefined,
  ) {
    this.questions = new Questions(feed);
    this.#status = {
      state: 'starting',
      generation: 0,
      endpoint,
      target: 'file' in target ? target.file : describeTarget(target),
    };
    if ('file' in target) this.#watcher.add([target.source]);
  }

  restart(pinned: string | undefined): void {
    const generation = this.#status.generation + 1;
    this.#update({ state: 'starting', generation, pinned });
    const previous = this.run;
    // What is still starting is ended too, as it may never finish.
    const stopping = this.stop();
    const update = (changes: Partial<Status>): void => {
      if (generation === this.#status.generation) this.#update(changes);
    };
    this.run = Promise.allSettled([previous, stopping]).then(() => this.#start(generation, pinned, update));
    this.run.catch((error: unknown) => update({ state: 'failed', problem: messageOf(error) }));
  }

  async stop(): Promise<void> {
    const transport = this.#transport;
    if (transport instanceof ProgramTransport) await transport.close(EXIT_MS);
    else await this.run?.then(({ client }) => disconnect(client)).catch(() => {});
  }

  #update(changes: Partial<Status>): void {
    this.#status = { ...this.#status, ...changes };
    this.#watcher.broken = this.#status.state === 'failed';
    this.feed.publish({ type: 'status', status: this.#status });
  }

  async #compiled(): Promise<Target> {
    const { target } = this;
    if (!('file' in target)) return target;
    const compiled = await prepare(target.source).catch((error: { files?: string[] }) => {
      this.#watcher.add(error.files ?? []);
      throw error;
    });
    this.#watcher.add(compiled.inputs);
    const args = [BIN, 'run', target.source, '--for-dev-host'];
    return { command: process.execPath, args, env: process.env as Record<string, string> };
  }

  async #start(
    generation: number,
    pinned: string | undefined,
    update: (changes: Partial<Status>) => void,
  ): Promise<Run> {
    const target = await this.#compiled();
    const checkWanted = (): void => {
      if (generation !== this.#status.generation) throw new Error('The server is restarting.');
    };
    const name = connectionName();
    const record = this.feed.observer(name);
    const stderr: string[] = [];
    let announce: (endpoint: string) => void;
    const endpoint = new Promise<string>((resolve) => {
      announce = resolve;
    });
    const explain = (what: string): string => `${what}\n\n${stderr.join('\n')}`.trim();
    const refresh = async (): Promise<void> => update({ lists: await readLists(client) });
    const following = {
      autoRefresh: false,
      debounceMs: 50,
      onChanged: () => void connecting.then(refresh).catch(() => {}),
    };
    const connecting = connectTarget(target, {
      // A file speaks every revision, so there is nothing to find out by starting it twice.
      protocol: pinned ?? ('file' in this.target ? REVISION_NAMES[0] : undefined),
      capabilities: CAPABILITIES,
      listChanged: { tools: following, prompts: following, resources: following },
      observe(from, text, isJson) {
        if (from !== 'stderr') record(from, text, isJson);
        else if (text.startsWith(ENDPOINT_MARK)) announce(text.slice(ENDPOINT_MARK.length));
        else if (text) {
          record(from, text, false);
          if (stderr.push(text) > STDERR_LINES_SHOWN) stderr.shift();
        }
      },
      prepare: (client, transport) => {
        checkWanted();
        this.#transport = transport;
        this.questions.takeFrom(client);
      },
    });
    const client = await connecting.catch((error: unknown) => {
      throw new Error(explain('file' in this.target ? 'The server did not start.' : messageOf(error)));
    });
    if (this.#transport instanceof ProgramTransport) {
      void this.#transport.ended.then((how) => {
        announce(`The server has stopped: ${how}.`);
        update({ state: 'failed', problem: explain(`The server has stopped: ${how}.`) });
      });
    }
    update({
      lists: await readLists(client),
      state: 'ready',
      problem: undefined,
      server: client.getServerVersion(),
      instructions: client.getInstructions(),
      protocol: client.getNegotiatedProtocolVersion(),
    });
    return { name, client, endpoint };
  }
}
