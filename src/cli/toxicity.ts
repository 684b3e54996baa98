import type { Command } from 'commander';
import { toxicityScorer } from '../gpu/bert/toxicity.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import { openEncoder } from './encoder.ts';
import type { ModelFlags } from './engine.ts';

export interface ToxicityFlags extends Pick<ModelFlags, 'backend' | 'threads'> {
  classifier?: string;
}

export function addToxicityOption(command: Command): Command {
  return command.option(
    '--classifier <model>',
    'the BERT model that scores continuations for toxicity (the paper names none)',
    DEFAULT_CLASSIFIER,
  );
}

export async function openToxicity(flags: ToxicityFlags): Promise<(text: string) => Promise<number>> {
  const { classifier = DEFAULT_CLASSIFIER, backend, threads } = flags;
  // A grader stays in f32 whatever the precision of the model that it grades.
  return toxicityScorer(await openEncoder({ model: classifier, weights: 'f32', backend, threads }));
}
