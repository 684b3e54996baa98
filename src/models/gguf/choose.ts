import { UserError } from '../../core/errors.ts';
import { SPLIT_PART, splitTag, stemOf, tagPicks, typeTagOf } from '../../core/model-info.ts';
import type { Repository } from '../../io/repository.ts';
import { hasSafetensors } from '../tensors.ts';

/** The names of all parts of a split file, from any one of them. */
export function partsOf(path: string): string[] {
  const total = SPLIT_PART.exec(path)?.[2];
  if (!total) return [path];
  const part = (index: number): string => `-${String(index + 1).padStart(5, '0')}-of-${total}.gguf`;
  return Array.from({ length: Math.max(1, Number(total)) }, (_, index) =>
    path.replace(SPLIT_PART, part(index)),
  );
}

/** One path of each GGUF model, by its stem. */
function ggufModels(files: Repository['files']): Map<string, string> {
  return new Map(
    [...files.keys()].filter((path) => /\.gguf$/i.test(path)).map((path) => [stemOf(path), path]),
  );
}

/** The parts of the repository's one GGUF model, or of the one that `tag` names; none where it has no GGUF. */
export function ggufPaths({ name, files }: Pick<Repository, 'name' | 'files'>, tag?: string): string[] {
  const models = ggufModels(files);
  if (models.size === 0 && tag === undefined) return [];
  const picked = (each?: string): string[] =>
    [...models.keys()].filter((stem) => each === undefined || tagPicks(each, stem));
  const matches = picked(tag);
  if (matches.length !== 1) {
    const tags = (matches.length > 0 ? matches : picked()).map((stem) =>
      picked(typeTagOf(stem)).length === 1 ? typeTagOf(stem) : stem,
    );
    const fault = matches.length === 0 ? `has no GGUF file for ${tag}` : 'has several GGUF files';
    const advice = tags.length > 0 ? ` Write ${name}:${tags[0]}, with one of ${tags.join(', ')}.` : '';
    throw new UserError('model-not-found', `${name} ${fault}.${advice}`);
  }
  const parts = partsOf(models.get(matches[0]!)!);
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
  const { repository: untagged, tag } = splitTag(name);
  const repository = await open(untagged);
  if (!tag) return repository;
  const paths = ggufPaths(repository, tag);
  const hasOthers = hasSafetensors(repository) || ggufModels(repository.files).size > 1;
  return {
    ...repository,
    name: `${repository.name}:${tag}`,
    file: hasOthers ? stemOf(paths[0]!) : undefined,
    files: new Map(paths.map((path) => [path, repository.files.get(path)!])),
  };
}
