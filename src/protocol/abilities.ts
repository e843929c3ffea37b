import type { ClientCapabilities } from '@modelcontextprotocol/client';
import type { Peer } from './peer.js';

interface Rule {
  /** Completes "This host cannot …". */
  readonly words: string;
  /** What a -32021 error names. */
  readonly needs: ClientCapabilities;
  readonly declared: (peer: Peer) => unknown;
}

const FORMS: Rule = {
  words: 'ask the user a question',
  needs: { elicitation: { form: {} } },
  // An elicitation capability that names no mode means forms.
  declared: ({ revision, capabilities: { elicitation } }) =>
    revision.forms && elicitation && (elicitation.form || !elicitation.url),
};

/** What a handler can ask of a client, and how the client declares it. */
export const ABILITIES = {
  confirm: FORMS,
  ask: FORMS,
  visit: {
    words: 'send the user to a web page',
    needs: { elicitation: { url: {} } },
    declared: ({ revision, capabilities }) => revision.elicitationModes && capabilities.elicitation?.url,
  },
  sample: {
    words: 'run a prompt on its model',
    needs: { sampling: {} },
    declared: ({ capabilities }) => capabilities.sampling,
  },
  sampleWithTools: {
    words: 'run a prompt with tools on its model',
    needs: { sampling: { tools: {} } },
    declared: ({ revision, capabilities }) => revision.samplingTools && capabilities.sampling?.tools,
  },
  roots: {
    words: 'list its folders',
    needs: { roots: {} },
    declared: ({ capabilities }) => capabilities.roots,
  },
} as const satisfies Record<string, Rule>;

export type Ability = keyof typeof ABILITIES;
