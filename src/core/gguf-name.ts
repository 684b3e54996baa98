/** GGUF files' names, and the tags that pick one: "owner/repo:Q4_K_M" or "owner/repo:tuned-Q4_K_M". */

export const SPLIT_PART = /-(\d{5})-of-(\d{5})\.gguf$/i;
const TAGGED = /^(.+):([\w.-]+(?:\/[\w.-]+)*)$/;
const TYPE_IN_NAME = /(?:^|[-._])((?:I?Q\d\w*|B?F(?:16|32)))$/i;

export function splitTag(name: string): { repository: string; tag?: string } {
  const [, repository = name, tag] = TAGGED.exec(name) ?? [];
  return { repository, tag };
}

/** A path without its ending, which is the same for all parts of a split file. */
export const stemOf = (path: string): string => path.replace(SPLIT_PART, '').replace(/\.gguf$/i, '');

/** "Q4_K_M", or the whole stem where it names no type. */
export const typeTagOf = (stem: string): string => TYPE_IN_NAME.exec(stem)?.[1]?.toUpperCase() ?? stem;

/** What the files of one model at several precisions have in common. Empty for a bare type. */
export const withoutType = (stem: string): string => stem.replace(TYPE_IN_NAME, '').toUpperCase();

export function tagPicks(tag: string, stem: string): boolean {
  return [stem.toUpperCase(), typeTagOf(stem)].includes(stemOf(tag).toUpperCase());
}
