/** Makes a control vector from a file, for the companion and the page. The file is checked before a model is needed. */
import { range } from 'd3-array';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { checkLayers, chosenLayers } from '../core/layers.ts';
import type { Message } from '../core/message.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { EVAL_LOG } from '../eval/format.ts';
import { peekHeader, readRun, readStudies } from '../eval/read.ts';
import { resultsOf } from '../eval/study.ts';
import type { ByteSource } from '../io/source.ts';
import { methodOf } from '../methods/table.ts';
import { type Contrasts, readContrasts } from '../steering/make/contrasts.ts';
import { contrastDirections, type ContrastOptions } from '../steering/make/from-contrasts.ts';
import {
  countParagraphs,
  DEFAULT_MARKERS,
  reflectionDirections,
  sharesTokens,
  type Thought,
  thoughtOf,
} from '../steering/make/from-thinking.ts';
import { sampleOf } from '../tasks/select.ts';
import { wholeDraft } from '../utd/replay.ts';

export interface VectorOptions extends Pick<ContrastOptions, 'method' | 'pool'> {
  layers?: string | readonly number[];
  markers?: readonly string[];
  limit?: number;
  seed?: number;
  encoding?: string;
  sheet?: string;
}

/** What a vector is made from. */
export interface Examples {
  positives: number;
  negatives: number;
  /** What they are, in words. */
  summary: string;
  notes: Message[];
  directions(engine: Engine, layers: number[], watch: Watch): Promise<Map<number, Float32Array>>;
}

export function contrastExamples(
  { contrasts, notes }: Contrasts,
  { method, pool, markers, limit, seed = 0 }: VectorOptions,
): Examples {
  if (markers)
    throw new UserError('bad-input', 'Markers are for a log with thinking, and these are pairs of texts.');
  const sample = sampleOf(contrasts, limit, seed);
  return {
    positives: sample.length,
    negatives: sample.length,
    summary: `${sample.length} ${sample.length === 1 ? 'pair' : 'pairs'} of texts`,
    notes,
    directions: (engine, layers, watch) =>
      contrastDirections(engine, sample, { ...watch, layers, method, pool }),
  };
}

/** Each question's first unsteered thinking, since most methods share it. A loop would outweigh all the rest. */
async function thoughtsIn(
  source: ByteSource,
  { markers = DEFAULT_MARKERS, limit, seed = 0 }: VectorOptions,
): Promise<{ model: ModelInfo; thoughts: Thought[] }> {
  const [log, ...others] = await readStudies([source]);
  if (others.length > 0)
    throw new UserError('bad-input', `${source.name} holds several logs. Give one of them.`);
  const { study } = log!;
  const thoughts = [];
  for (const index of sampleOf([...study.questions.keys()], limit, seed)) {
    for (const result of resultsOf(study, index).filter(({ thinking }) => thinking)) {
      const run = await readRun(log!, result);
      const phase = wholeDraft(run)!;
      const { drafts } = methodOf(run.settings);
      if (!phase.thinking || phase.end === 'loop' || (run.steering?.norm && !drafts)) continue;
      thoughts.push(thoughtOf(run.promptIds, phase, markers));
      break;
    }
  }
  if (thoughts.length === 0)
    throw new UserError(
      'bad-input',
      `${source.name} holds no unsteered thinking. Evaluate a model that thinks, with its thinking on.`,
    );
  return { model: study.header.model, thoughts };
}

async function thinkingExamples(source: ByteSource, options: VectorOptions): Promise<Examples> {
  const { method = 'mean', pool = 'last', markers = DEFAULT_MARKERS } = options;
  if (method !== 'mean' || pool !== 'last')
    throw new UserError(
      'bad-input',
      'A log’s paragraphs come in no pairs, and are read at one token: it takes neither a principal component nor a pooling.',
    );
  const { model, thoughts } = await thoughtsIn(source, options);
  const counts = countParagraphs(source.name, thoughts, markers);
  return {
    ...counts,
    summary: `${counts.positives} paragraphs that open with a marker against ${counts.negatives} others, in ${thoughts.length} questions`,
    notes: [],
    directions(engine, layers, watch) {
      if (!sharesTokens(model, engine.info))
        throw new UserError(
          'bad-input',
          `${source.name} holds the thinking of ${model.name}, and the model is ${engine.info.name}. Choose the log’s model.`,
        );
      return reflectionDirections(engine, thoughts, { ...watch, layers });
    },
  };
}

/** A log, or else a table of contrasting texts. */
export async function readExamples(source: ByteSource, options: VectorOptions): Promise<Examples> {
  return (await peekHeader(source, EVAL_LOG))
    ? thinkingExamples(source, options)
    : contrastExamples(await readContrasts(source, options), options);
}

/** `lowest` is where all layers start, since a GGUF file can't hold layer 0. */
export function layersToMake({ layers = 'all' }: VectorOptions, model: ModelInfo, lowest = 0): number[] {
  const chosen = chosenLayers(layers, range(lowest, model.layers));
  checkLayers(chosen, model.layers);
  return chosen;
}
