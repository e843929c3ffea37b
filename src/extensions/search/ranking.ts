import type { Item } from '../../server/contract/items.js';

let segmenter: Intl.Segmenter | undefined;

function tokenize(text: string): string[] {
  const words = text.replace(/([a-z])([A-Z])/g, '$1 $2').match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.flatMap((word) => {
    if (/^\w+$/.test(word)) return word;
    // Japanese, Chinese and Thai put no spaces between words.
    segmenter ??= new Intl.Segmenter(undefined, { granularity: 'word' });
    return Array.from(segmenter.segment(word), ({ segment }) => segment);
  });
}

/** Indexes tools by their names and descriptions. What it gives finds their names, best match first. */
export async function indexOf(tools: Iterable<Item>): Promise<(query: string) => string[]> {
  const { default: MiniSearch } = await import('minisearch');
  const index = new MiniSearch({
    fields: ['id', 'title', 'description'],
    tokenize,
    processTerm: (term) => term.toLowerCase().replace(/(?<=\w{2}[^s])s$/, ''),
    searchOptions: {
      boost: { id: 2, title: 2 },
      prefix: (term) => term.length > 2,
      fuzzy: (term) => term.length > 4 && 1,
    },
  });
  for (const { name, listing } of tools) {
    const [title, ...rest] = String(listing.description ?? '').split('\n');
    index.add({ id: name, title, description: rest.join(' ') });
  }
  return (query) => index.search(query).map(({ id }) => id as string);
}
