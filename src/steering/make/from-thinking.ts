/** A reflection direction: the paragraphs of thinking that open with a marker, against the rest (after arXiv 2504.07986). */
import { sum } from 'd3-array';
import { escapeRegExp } from 'es-toolkit/string';
import type { Engine } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import { isSameCheckpoint, type ModelInfo } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import type { Phase } from '../../core/run.ts';
import { checkSteerable } from '../delta.ts';
import { minus } from '../vectors.ts';
import { directionsAt, RunningMean } from './direction.ts';

export const DEFAULT_MARKERS = ['Wait', 'Actually', 'Alternatively'];
/** With fewer, the direction would be that of single paragraphs. */
const LEAST_PARAGRAPHS = 3;
/** Enough for any marker, with the word before it. */
const OPENING_CHARACTERS = 200;

/** A log holds token ids, which mean nothing to another model's tokenizer. */
export const sharesTokens = (logged: ModelInfo, model: ModelInfo): boolean =>
  logged.name === model.name || isSameCheckpoint(logged, model);

/** One stretch of thinking, with the prompt before it. */
export interface Thought {
  ids: number[];
  /** For each paragraph but the first, the position of the break before it, where the model decides how to go on. */
  breaks: { at: number; reflects: boolean }[];
}

export function thoughtOf(
  promptIds: readonly number[],
  { tokens, thinking }: Phase,
  markers: readonly string[],
): Thought {
  const marked = new RegExp(
    `^(?:(?:but|oh|no|hmm),? )?(?:${markers.map(escapeRegExp).join('|')})(?![a-z])`,
    'i',
  );
  const own = tokens.slice(0, thinking ? thinking.tokens - Number(thinking.closed) : 0);
  const whole = own.map(({ text }) => text).join('');
  const breaks: Thought['breaks'] = [];
  let [index, end] = [0, 0];
  // The break after the opening tag ends no paragraph.
  for (const match of whole.matchAll(/(?<!^\s*(?:<think>|\[THINK\])?\s*)\n\s*\n\s*(?=\S)/g)) {
    const start = match.index + match[0].length;
    while (end + own[index]!.text.length <= start) end += own[index++]!.text.length;
    breaks.push({
      at: promptIds.length + index - 1,
      reflects: marked.test(whole.slice(start, start + OPENING_CHARACTERS)),
    });
  }
  return { ids: [...promptIds, ...own.map(({ id }) => id)], breaks };
}

/** How many paragraphs reflect, and how many don't. Refuses too few of either. */
export function countParagraphs(
  name: string,
  thoughts: readonly Thought[],
  markers: readonly string[],
): { positives: number; negatives: number } {
  const all = thoughts.flatMap(({ breaks }) => breaks);
  const positives = sum(all, ({ reflects }) => Number(reflects));
  if (Math.min(positives, all.length - positives) < LEAST_PARAGRAPHS)
    throw new UserError(
      'bad-input',
      `In the thinking of ${name}, ${positives} of ${all.length} later paragraphs open with ${markers.map((marker) => `“${marker}”`).join(' or ')}. ` +
        `A direction needs ${LEAST_PARAGRAPHS} that do and ${LEAST_PARAGRAPHS} that don’t: run more questions or longer thinking, or name other markers.`,
    );
  return { positives, negatives: all.length - positives };
}

/** By layer, pointing towards reflection. */
export async function reflectionDirections(
  engine: Engine,
  thoughts: readonly Thought[],
  { layers, signal, onProgress }: Watch & { layers: readonly number[] },
): Promise<Map<number, Float32Array>> {
  checkSteerable(engine);
  const [reflecting, others] = [new RunningMean(), new RunningMean()];
  const total = sum(thoughts, ({ breaks }) => breaks.length);
  for (const { ids, breaks } of thoughts) {
    // In turn, so that each break starts from the cache of the one before, and a thought is read once.
    for (const { at, reflects } of breaks) {
      const pooled = await engine.pool({ ids }, [at, at + 1], { signal });
      (reflects ? reflecting : others).add(layers.map((layer) => pooled[layer]!.last));
      onProgress?.({
        label: 'Reading the paragraphs',
        unit: 'items',
        done: reflecting.count + others.count,
        total,
      });
    }
  }
  const rest = others.means;
  return directionsAt(
    layers,
    reflecting.means.map((state, at) => minus(state, rest[at]!)),
  );
}
