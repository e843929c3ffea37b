import { createInterface, type Interface } from 'node:readline';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import { expectation } from '../../schema/issues.js';
import { choicesOf, type JsonSchema } from '../../schema/json-schema.js';
import { CompiledSchema } from '../../schema/schema.js';
import { printable, styled } from './terminal.js';

const YES = /^(?:y|yes|true)$/i;
const NO = /^(?:n|no|false)$/i;

class InputEnded extends Error {}

/** Puts a server's questions to the person, a line at a time, so that answers can also be piped in. */
export class Interviewer {
  #reader: Interface | undefined;
  #lines: AsyncIterator<string> | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  /** Questions that come together take turns. */
  ask(question: ElicitRequestParams): Promise<ElicitResult> {
    const answer = this.#turn
      .then(() => this.#put(question))
      .catch((error: unknown): ElicitResult => {
        if (!(error instanceof InputEnded)) throw error;
        console.error('\nInput ended, so the question was dismissed.');
        return { action: 'cancel' };
      });
    this.#turn = answer.catch(() => {});
    return answer;
  }

  /** Asks yes or no. No answer is a no. */
  async confirm(message: string): Promise<boolean> {
    return (await this.ask({ message, requestedSchema: { type: 'object', properties: {} } })).action === 'accept';
  }

  close(): void {
    this.#reader?.close();
  }

  async #put(question: ElicitRequestParams): Promise<ElicitResult> {
    console.error(styled('bold', printable(question.message), process.stderr));
    if (question.mode === 'url') console.error(printable(question.url));
    const { properties = {}, required = [] } = question.mode === 'url' ? {} : question.requestedSchema;
    if (Object.keys(properties).length === 0) {
      const agreed = YES.test(
        await this.#line(question.mode === 'url' ? 'Open it yourself, then go on? [y/N] ' : 'Go on? [y/N] '),
      );
      return agreed ? { action: 'accept', ...(question.mode !== 'url' && { content: {} }) } : { action: 'decline' };
    }
    const answers: [string, unknown][] = [];
    for (const [name, field] of Object.entries(properties))
      answers.push([name, await this.#field(name, field, required.includes(name))]);
    return {
      action: 'accept',
      content: Object.fromEntries(answers.filter(([, value]) => value !== undefined)),
    } as ElicitResult;
  }

  async #field(name: string, field: JsonSchema, required: boolean): Promise<unknown> {
    const choices = choicesOf(field.type === 'array' ? (field.items as JsonSchema) : field).join(', ');
    const kind =
      field.type === 'boolean'
        ? 'y/n'
        : choices
          ? `${field.type === 'array' ? 'any' : 'one'} of ${choices}`
          : expectation(field).join();
    const hints = [
      field.description,
      kind,
      field.default === undefined ? !required && 'optional' : `default ${field.default}`,
    ];
    const schema = new CompiledSchema(field, 'input', `The field ${name}`);
    for (;;) {
      const typed = await this.#line(printable(`${field.title ?? name} (${hints.filter(Boolean).join('; ')}): `));
      if (typed === '' && (field.default !== undefined || !required)) return field.default;
      let value: unknown = typed;
      if (field.type === 'array') value = typed.split(',').map((item) => item.trim());
      if (field.type === 'boolean' && (YES.test(typed) || NO.test(typed))) value = YES.test(typed);
      const checked = await schema.check(value);
      if (typed !== '' && !checked.issues) return checked.value;
      console.error(printable(`  That needs to be ${kind}.`));
    }
  }

  async #line(prompt: string): Promise<string> {
    this.#reader ??= createInterface({ input: process.stdin, terminal: false });
    this.#lines ??= this.#reader[Symbol.asyncIterator]();
    process.stderr.write(prompt);
    const { done, value } = await this.#lines.next();
    if (done) throw new InputEnded();
    if (!process.stdin.isTTY) process.stderr.write('\n');
    return value.trim();
  }
}
