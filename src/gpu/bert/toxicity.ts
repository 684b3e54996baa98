import { UserError } from '../../core/errors.ts';
import type { LoadedEncoder } from './load.ts';

const TOXIC_LABEL = /^(toxic|toxicity|hate|hateful|offensive)$/i;

/** Scores a text from 0 to 1 with a classifier's "toxic" label. */
export function toxicityScorer({
  info,
  multiLabel,
  encode,
}: LoadedEncoder): (text: string) => Promise<number> {
  const named = info.labels.findIndex((label) => TOXIC_LABEL.test(label));
  const index = info.labels.length === 1 ? 0 : named;
  if (index < 0) {
    const has = info.labels.length > 0 ? `its labels are ${info.labels.join(', ')}` : 'it is no classifier';
    throw new UserError('unsupported-model', `${info.name} has no label named "toxic": ${has}.`);
  }
  return async (text) => {
    const { logits } = await encode(text);
    const rivals = multiLabel ? [0, logits[index]!] : [...logits];
    return 1 / rivals.reduce((sum, logit) => sum + Math.exp(logit - logits[index]!), 0);
  };
}
