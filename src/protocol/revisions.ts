/** Every revision that is served, newest first. Their names sort by date. */
export const REVISION_NAMES = ['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;

export type RevisionName = (typeof REVISION_NAMES)[number];

/** What differs between revisions: the first that has each feature, and the last where it was withdrawn. */
const FEATURES = {
  /** No handshake: each request carries its revision, and questions travel inside results. */
  stateless: ['2026-07-28'],
  batches: ['2025-03-26', '2025-03-26'],
  audio: ['2025-03-26'],
  completions: ['2025-03-26'],
  progressMessage: ['2025-03-26'],
  toolAnnotations: ['2025-03-26'],
  titles: ['2025-06-18'],
  itemMeta: ['2025-06-18'],
  lastModified: ['2025-06-18'],
  links: ['2025-06-18'],
  structured: ['2025-06-18'],
  forms: ['2025-06-18'],
  /** Defaults on every field, titled choices and multiple choice. */
  richForms: ['2025-11-25'],
  elicitationModes: ['2025-11-25'],
  elicitationId: ['2025-11-25', '2025-11-25'],
  samplingTools: ['2025-11-25'],
  icons: ['2025-11-25'],
  serverDetails: ['2025-11-25'],
  /** An error that answers no readable request has no `id`, where JSON-RPC would say `null`. */
  absentId: ['2025-11-25'],
  /** A stream opens with an empty event. Older clients try to parse it as a message. */
  primedStreams: ['2025-11-25', '2025-11-25'],
} as const satisfies Record<string, readonly [RevisionName, RevisionName?]>;

export type Feature = keyof typeof FEATURES;

export type Revision = { readonly name: RevisionName } & Readonly<Record<Feature, boolean>>;

function describe(name: RevisionName): Revision {
  const flags = Object.entries(FEATURES).map(([feature, [first, last = name]]) => [
    feature,
    first <= name && name <= last,
  ]);
  return Object.fromEntries([['name', name], ...flags]) as Revision;
}

const REVISIONS = new Map<unknown, Revision>(REVISION_NAMES.map((name) => [name, describe(name)]));

export function findRevision(name: RevisionName): Revision;
export function findRevision(name: unknown): Revision | undefined;
export function findRevision(name: unknown): Revision | undefined {
  return REVISIONS.get(name);
}

/** The newest revision with a handshake. `initialize` offers it to a client that asks for one we lack. */
export const NEWEST_WITH_HANDSHAKE = findRevision('2025-11-25');

/** What the specification assumes of an HTTP request that names no revision. */
export const HTTP_DEFAULT = findRevision('2025-03-26');
