import { mean } from 'd3-array';
import { describeTransitions, type TriggerCard } from './card.ts';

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
