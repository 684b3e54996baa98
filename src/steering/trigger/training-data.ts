/** What both training routes share: which pairs they learn from, and what the trigger says of them. */
import type { EncoderInfo } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import { seededRandom, shuffled } from '../../core/random.ts';
import { isUsable } from '../pairs/format.ts';
import type { PairSet, StoredPair } from '../pairs/pair-set.ts';
import { describeTransitions, TRIGGER_VERSION, type TriggerCard, triggerCardSchema } from './card.ts';

export const MIN_PAIRS = 8;
const MIN_TRAINED = 3;
const HELD_OUT = { share: 0.2, most: 1000 };

export interface SplitOptions {
  /** Of the training pairs, from above 0 to 1. A larger share holds every smaller one. */
  share?: number;
  seed?: number;
}

export interface TrainingData extends Required<SplitOptions> {
  set: PairSet;
  train: StoredPair[];
  /** Never trained on, and the same for every share. */
  heldOut: StoredPair[];
}

export function trainingData(set: PairSet, { share = 1, seed = 0 }: SplitOptions = {}): TrainingData {
  const usable = set.pairs.filter(isUsable);
  if (usable.length < MIN_PAIRS) {
    throw new UserError(
      'bad-input',
      `A trigger needs at least ${MIN_PAIRS} pairs whose reflection ends right, and there are ${usable.length} ` +
        `(${describeTransitions(set.tally.transitions)}). Make pairs from more questions, or from easier ones.`,
    );
  }
  // Pairs that share a question stay on one side.
  const hashes = shuffled([...new Set(usable.map(({ hash }) => hash))], seededRandom('held-out', seed));
  const place = new Map(hashes.map((hash, at) => [hash, at]));
  const held = Math.min(Math.ceil(hashes.length * HELD_OUT.share), HELD_OUT.most);
  const end = held + Math.round((hashes.length - held) * share);
  const between = (from: number, to: number): StoredPair[] =>
    usable.filter(({ hash }) => place.get(hash)! >= from && place.get(hash)! < to);
  if (end - held < MIN_TRAINED) {
    throw new UserError(
      'bad-input',
      `Only ${end - held} different questions are left to train on, and a trigger needs ${MIN_TRAINED}. ` +
        'Use a larger share, or make pairs from more questions.',
    );
  }
  return { set, share, seed, train: between(held, end), heldOut: between(0, held) };
}

/** The card of a trigger that is trained on `data`, less what only training can tell. */
export function cardFor(
  { set, train, heldOut, share, seed }: TrainingData,
  route: TriggerCard['route'],
  encoder: Pick<EncoderInfo, 'name' | 'revision' | 'weights'>,
): Omit<TriggerCard, 'errors'> {
  return triggerCardSchema.omit({ errors: true }).parse({
    version: TRIGGER_VERSION,
    route,
    model: set.model,
    settings: set.settings,
    encoder,
    datasets: set.datasets,
    transitions: set.tally.transitions,
    share,
    seed,
    trained: train.length,
    heldOut: heldOut.length,
    questions: train.map(({ hash }) => hash),
  });
}
