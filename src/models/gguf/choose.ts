import { UserError } from '../../core/errors.ts';
import type { Repository } from '../../io/repository.ts';

const PART = /-(\d{5})-of-(\d{5})\.gguf$/i;
const TAGGED = /^(.{2,}):([\w.-]+)$/;
const TYPE_IN_NAME = /(?:^|[-._])((?:I?Q\d\w*|B?F(?:16|32)))$/i;

/** The names of all parts of a split file, from any one of them. */
export function partsOf(path: string): string[] {
  const total = PART.exec(path)?.[2];
  if (!total) return [path];
  const part = (index: number): string => `-${String(index + 1).padStart(5, '0')}-of-${total}.gguf`;
  return Array.from({ length: Math.max(1, Number(total)) }, (_, index) => path.replace(PART, part(index)));
}

const stemOf = (path: string): string => path.replace(PART, '').replace(/\.gguf$/i, '');
const tagOf = (stem: string): string => TYPE_IN_NAME.exec(stem)?.[1]?.toUpperCase() ?? stem;

/** The parts of the repository's one GGUF model, or of the one that `tag` names; none where it has no GGUF. */
export function ggufPaths({ name, files }: Pick<Repository, 'name' | 'files'>, tag?: string): string[] {
  const models = new Map(
    [...files.keys()].filter((path) => /\.gguf$/i.test(path)).map((path) => [stemOf(path), path]),
  );
  if (models.size === 0 && tag === undefined) return [];
  const wanted = tag === undefined ? undefined : stemOf(tag).toUpperCase();
  const matches = [...models].filter(([stem]) =>
    [undefined, tagOf(stem), stem.toUpperCase()].includes(wanted),
  );
  if (matches.length !== 1) {
    const tags = matches.length > 1 && tag ? matches.map(([stem]) => stem) : [...models.keys()].map(tagOf);
    const fault = matches.length === 0 ? `has no GGUF file for ${tag}` : 'has several GGUF files';
    const advice = tags.length > 0 ? ` Write ${name}:${tags[0]}, with one of ${tags.join(', ')}.` : '';
    throw new UserError('model-not-found', `${name} ${fault}.${advice}`);
  }
  const parts = partsOf(matches[0]![1]);
  const missing = parts.find((path) => !files.has(path));
  if (missing)
    throw new UserError('damaged-file', `${name} is a split file, and its part ${missing} is missing.`);
  return parts;
}

/** Opens a model's name. "owner/repo:Q4_K_M" gives a repository of that one file. */
export async function openTagged(
  name: string,
  open: (name: string) => Promise<Repository>,
): Promise<Repository> {
  const [, base, tag] = TAGGED.exec(name) ?? [];
  if (!base) return open(name);
  const repository = await open(base);
  const files = new Map(ggufPaths(repository, tag).map((path) => [path, repository.files.get(path)!]));
  return { ...repository, name: `${repository.name}:${tag}`, files };
}
