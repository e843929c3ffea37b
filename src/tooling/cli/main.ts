#!/usr/bin/env node
import { messageOf } from '../../base/errors.js';
import { buildProgram } from './program.js';

// Everything after `--` is another program's command line, and none of our business.
const words = process.argv.slice(2);
const dashes = words.includes('--') ? words.indexOf('--') : words.length;

buildProgram(words.slice(dashes + 1))
  .parseAsync(words.slice(0, dashes), { from: 'user' })
  .catch((error: unknown) => {
    console.error(`tsugite: ${messageOf(error)}`);
    process.exit(2);
  });
