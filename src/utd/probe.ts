/** A probe tells wrong drafts from right ones by their mean state. It keeps a fit for each fold, and so never scores a draft that it has seen. */
import { mean, range, sort } from 'd3-array';
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { isSameCheckpoint, type ModelInfo, modelInfoSchema, modelLabel } from '../core/model-info.ts';
import type { Question } from '../core/question.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { type ByteSource, readText } from '../io/source.ts';
import { dot, fitLogistic, sigmoid } from './logistic.ts';

export const PROBE_KIND = 'thinktwice-probe';
const PROBE_VERSION = 1;
const FOLDS = 5;
/** Of wrong drafts, and of right ones: two for each fold. */
export const LEAST_DRAFTS = 10;
const MAX_PROBE_BYTES = 32e6;

const probeSchema = z
  .object({
    kind: z.literal(PROBE_KIND),
    version: z.literal(PROBE_VERSION),
    model: modelInfoSchema,
    layer: z.int().nonnegative(),
    /** `heldOut` has the hashes of the questions that a fit has not seen, and the others have. */
    folds: z
      .array(z.object({ weights: z.array(z.number()), bias: z.number(), heldOut: z.array(z.string()) }))
      .min(1),
  })
  .refine(
    ({ model, layer, folds }) =>
      layer < model.layers && folds.every(({ weights }) => weights.length === model.hiddenSize),
    'its layer or its width is not its model’s',
  );
export type ProbeFile = z.infer<typeof probeSchema>;

export interface Probe extends ProbeFile {
  name: string;
  hash: string;
}

export const defaultProbeLayer = ({ layers }: Pick<ModelInfo, 'layers'>): number =>
  Math.floor((2 * layers) / 3);

const hashOf = ({ question }: Pick<Question, 'question'>): string => fingerprint(question);

export interface ProbedDraft {
  question: Pick<Question, 'question'>;
  state: Float32Array;
  isWrong: boolean;
}

/** Why these drafts are too few for a probe, if they are. */
export function tooFewDrafts(drafts: readonly Pick<ProbedDraft, 'isWrong'>[]): string | undefined {
  const wrong = drafts.filter(({ isWrong }) => isWrong).length;
  return Math.min(wrong, drafts.length - wrong) < LEAST_DRAFTS
    ? `A probe needs at least ${LEAST_DRAFTS} wrong drafts and ${LEAST_DRAFTS} right ones, and there are ${wrong} and ${drafts.length - wrong}. Run more questions.`
    : undefined;
}

/** Folds have equal shares of wrong drafts, since unequal ones would rank a fold by what the others hold. */
export function fitProbe(model: ModelInfo, layer: number, drafts: readonly ProbedDraft[]): ProbeFile {
  const fault = tooFewDrafts(drafts);
  if (fault) throw new UserError('bad-input', fault);
  // A question that is asked twice has one fold.
  const ordered = sort(
    drafts,
    ({ isWrong }) => isWrong,
    ({ question }) => hashOf(question),
  );
  const hashes = [...new Set(ordered.map(({ question }) => hashOf(question)))];
  const folds = range(FOLDS).map((fold) => {
    const heldOut = new Set(hashes.filter((_, at) => at % FOLDS === fold));
    const seen = ordered.filter(({ question }) => !heldOut.has(hashOf(question)));
    return {
      ...fitLogistic(
        seen.map(({ state }) => state),
        seen.map(({ isWrong }) => isWrong),
      ),
      heldOut: [...heldOut],
    };
  });
  return { kind: PROBE_KIND, version: PROBE_VERSION, model, layer, folds };
}

/** The probability that a draft is wrong: by the fit that has not seen its question, or by all where none has. */
export function probeValue(
  { folds }: ProbeFile,
  question: Pick<Question, 'question'>,
  state: Float32Array,
): number {
  const hash = hashOf(question);
  const own = folds.find(({ heldOut }) => heldOut.includes(hash));
  return sigmoid(mean(own ? [own] : folds, ({ weights, bias }) => dot(weights, state) + bias)!);
}

export function checkProbeFits({ name, model }: Probe, loaded: ModelInfo): void {
  if (isSameCheckpoint(model, loaded) && model.adapter === loaded.adapter) return;
  throw new UserError(
    'bad-input',
    `The probe ${name} reads the states of ${modelLabel(model)}, and the model is ${modelLabel(loaded)}${model.name === loaded.name ? ' at another revision' : ''}. Fit one for it.`,
  );
}

export const namedProbe = (file: ProbeFile, name: string): Probe => ({
  ...file,
  name,
  hash: fingerprint([file.layer, file.folds]),
});

export async function readProbe(source: ByteSource): Promise<Probe> {
  const what = `The probe ${source.name}`;
  if (source.size > MAX_PROBE_BYTES)
    throw new UserError('bad-input', `${what} is over the limit of ${MAX_PROBE_BYTES / 1e6} MB.`);
  const json = parseJson(await readText(source), what);
  return namedProbe(validateVersioned(probeSchema, PROBE_VERSION, json, what), source.name);
}
