import type { BuiltInMethod } from '../method.ts';

export const earlyExit: BuiltInMethod = {
  label: 'Early exit',
  description: 'Closes the thinking once the model is sure of an answer.',
  traits: { endsThinking: true, replacesFirst: true },
  reads: ['confidence'],
  run: async ({ think, settings: { confidence } }) => ({ last: await think({ confidence }) }),
};
