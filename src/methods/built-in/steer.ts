import type { BuiltInMethod } from '../method.ts';

export const steer: BuiltInMethod = {
  label: 'Steer',
  description: 'Answers once, with α·Δ added at one layer or several.',
  traits: { steers: true, replacesFirst: true },
  run: async (session) => ({ last: await session.steer() }),
};
