import type { Token } from '../../core/engine.ts';
import type { Random } from '../../core/random.ts';
import type { Prediction } from '../transformer.ts';

export type ChooseToken = (prediction: Prediction) => Token;

// Subtracting from 0 avoids −0, which JSON does not keep.
export const greedy: ChooseToken = ({ top, entropy }) => ({
  id: top[0]!.id,
  surprisal: 0 - top[0]!.logp,
  entropy,
  top,
});

/** The temperature shapes the choice. The surprisal is still that of the model's own distribution. */
export function sampler(temperature: number, random: Random): ChooseToken {
  return ({ top, entropy, distribution }) => {
    const weights = distribution!.map((logp) => Math.exp((logp - top[0]!.logp) / temperature));
    let rest = random() * weights.reduce((sum, weight) => sum + weight, 0);
    const drawn = weights.findIndex((weight) => (rest -= weight) < 0);
    const id = drawn < 0 ? top[0]!.id : drawn;
    return { id, surprisal: 0 - distribution![id]!, entropy, top };
  };
}
