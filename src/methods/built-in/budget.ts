import type { BuiltInMethod } from '../method.ts';

export const budget: BuiltInMethod = {
  label: 'Budget',
  description:
    'Closes the thinking at a number of tokens, and may answer attempts to close it sooner with “Wait”.',
  traits: { endsThinking: true, replacesFirst: true },
  reads: ['thinkMax', 'waits'],
  run: async ({ think, settings: { thinkMax, waits } }) => ({ last: await think({ thinkMax, waits }) }),
};
