/** What a trigger says about itself. docs/formats.md describes the file for other programs. */
import { mean } from 'd3-array';
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { isCommit, type ModelInfo, modelInfoSchema, WEIGHTS } from '../../core/model-info.ts';
import type { Question } from '../../core/question.ts';
import { type Settings, settingsSchema } from '../../core/settings.ts';

export const TRIGGER_VERSION = 1;
/** The metadata key that holds the card, as JSON. */
export const CARD_KEY = 'thinktwice-trigger';

/** The first answer's grade, then the reflection's. */
export const TRANSITIONS = ['wrong-right', 'right-right', 'right-wrong', 'wrong-wrong'] as const;
export type Transition = (typeof TRANSITIONS)[number];
export type TransitionCounts = Record<Transition, number>;

const count = z.int().nonnegative();

export const triggerCardSchema = z.object({
  version: z.literal(TRIGGER_VERSION),
  route: z.enum(['fit', 'finetune']),
  /** The model that made the pairs. */
  model: modelInfoSchema.omit({ backend: true, device: true }),
  settings: settingsSchema.pick({ options: true, pool: true, maxTokens: true }),
  /** A fine-tuned trigger names the encoder that it started from, and carries its own. */
  encoder: z.object({ name: z.string(), revision: z.string(), weights: z.enum(WEIGHTS) }),
  datasets: z.array(z.string()),
  /** Of all pairs, usable or not. */
  transitions: z.record(z.enum(TRANSITIONS), count),
  /** The share of the training pairs that was used. */
  share: z.number().positive().max(1),
  seed: count,
  trained: count,
  heldOut: count,
  /** The `questionHash` of each pair that it was trained on. */
  questions: z.array(z.string()),
  /** Per layer: held-out squared error ÷ the training pairs' mean ‖Δ‖², and that of predicting their mean. */
  errors: z.array(z.object({ trigger: z.number().nonnegative(), mean: z.number().nonnegative() })),
  /** Per layer, for a fit: the ridge strength. */
  strengths: z.array(z.number()).optional(),
});
export type TriggerCard = z.infer<typeof triggerCardSchema>;

/** Ignores case, spacing and options, so that a question is known again in another file. */
export function questionHash({ question }: Pick<Question, 'question'>): string {
  return hashOf(question.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim()).slice(0, 12);
}

export function describeTransitions(counts: TransitionCounts): string {
  return TRANSITIONS.map((kind) => `${counts[kind]} ${kind.replace('-', '→')}`).join(', ');
}

interface Named {
  name: string;
  card: TriggerCard;
}

const shape = ({ architecture, layers, hiddenSize }: TriggerCard['model']): string =>
  `${architecture}, ${layers} layers of width ${hiddenSize}`;

export const fitsShape = (card: TriggerCard, model: ModelInfo): boolean => shape(card.model) === shape(model);

/** Refuses a trigger for another architecture or shape, and returns warnings about lesser differences. */
export function checkTriggerFits(
  { name, card }: Named,
  model: ModelInfo,
  settings?: Pick<Settings, 'options'>,
): string[] {
  const made = card.model;
  if (!fitsShape(card, model)) {
    throw new UserError(
      'bad-input',
      `${name} was trained for ${made.name} (${shape(made)}), and cannot steer ${model.name} (${shape(model)}). ` +
        'Load that model, or make pairs with this one and train a trigger on them.',
    );
  }
  return [
    made.name !== model.name && `for ${made.name}, and this is ${model.name}`,
    made.name === model.name && made.revision !== model.revision && 'for another revision of this model',
    made.weights !== model.weights && `at ${made.weights}, and the model is at ${model.weights}`,
    made.adapter !== model.adapter && (made.adapter ? 'with another adapter' : 'without this adapter'),
    settings &&
      settings.options !== card.settings.options &&
      `with options ${card.settings.options}, and now they are ${settings.options}`,
  ].flatMap((difference) => (difference ? [`${name} was trained ${difference}.`] : []));
}

/** A fitted trigger's encoder, if it came from the hub, whose revisions are commits. */
export function hubEncoderOf({ card: { encoder } }: Named): TriggerCard['encoder'] | undefined {
  return isCommit(encoder.revision) ? encoder : undefined;
}

function countSeen(hashes: readonly string[], questions: readonly Question[]): number {
  const trained = new Set(hashes);
  return trained.size === 0 ? 0 : questions.filter((question) => trained.has(questionHash(question))).length;
}

/** "3 of these 20 questions", by the hashes of the training questions. Undefined where it is none of them. */
export function describeSeen(hashes: readonly string[], questions: readonly Question[]): string | undefined {
  const seen = countSeen(hashes, questions);
  if (seen === 0) return undefined;
  return questions.length === 1 ? 'this question' : `${seen} of these ${questions.length} questions`;
}

/** How many of these questions the trigger was trained on. */
export function overlap(card: TriggerCard, questions: readonly Question[]): number {
  return countSeen(card.questions, questions);
}

export function overlapWarning({ name, card }: Named, questions: readonly Question[]): string | undefined {
  const seen = describeSeen(card.questions, questions);
  return seen && `${name} was trained on ${seen}, so the result may flatter it.`;
}

/** A smaller gain over the mean is called none. */
const LEAST_GAIN = 0.01;

/** The errors averaged over layers, and the share of the mean's error that the trigger removes. */
export function overallError({ errors }: TriggerCard): { trigger: number; mean: number; gain: number } {
  const [trigger, baseline] = [mean(errors, (error) => error.trigger)!, mean(errors, (error) => error.mean)!];
  return { trigger, mean: baseline, gain: baseline > 0 ? 1 - trigger / baseline : 0 };
}

export function describeGain(card: TriggerCard): string {
  const { gain } = overallError(card);
  return gain >= LEAST_GAIN
    ? `Its error is ${(100 * gain).toFixed(1)}% below the mean's.`
    : 'It predicts held-out Δ no better than their mean does. More pairs may help.';
}

/** A trigger's card, for people. */
export function describeTrigger(card: TriggerCard): string {
  const { model, encoder, errors, share } = card;
  const overall = overallError(card);
  const row = (...cells: string[]): string => cells.map((cell) => cell.padStart(8)).join('');
  const errorRow = (label: string, error: TriggerCard['errors'][number]): string =>
    row(label, error.trigger.toFixed(3), error.mean.toFixed(3));
  return [
    `A trigger for ${model.name} (${model.weights}), ${card.route === 'fit' ? 'fitted on' : 'fine-tuned from'} ${encoder.name}.`,
    `Pairs from ${card.datasets.join(', ')}: ${describeTransitions(card.transitions)}.`,
    `Trained on ${card.trained}${share < 1 ? ` (a share of ${share})` : ''}, with ${card.heldOut} held out.`,
    '',
    'Held-out squared error ÷ mean ‖Δ‖², beside that of always predicting the mean Δ:',
    row('layer', 'trigger', 'mean'),
    ...errors.map((error, layer) => errorRow(String(layer), error)),
    errorRow('all', overall),
    '',
    describeGain(card),
  ].join('\n');
}
