import type { BuiltInMethod } from '../method.ts';

export const vote: BuiltInMethod = {
  label: 'Vote',
  description: 'Samples several answers, and takes the commonest.',
  traits: { votes: true, replacesFirst: true },
  reads: ['samples', 'sampleTemperature'],
  run: async (session) => ({ last: await session.vote() }),
};
