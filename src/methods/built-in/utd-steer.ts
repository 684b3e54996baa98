import type { BuiltInMethod } from '../method.ts';

export const utdSteer: BuiltInMethod = {
  label: 'UTD + steer',
  description: 'Drafts, then answers again or carries on with steering only if uncertainty crosses τ.',
  secondThought: 'Steering',
  traits: { gated: true, steers: true },
  ungated: 'steer',
  run: (session) => session.gate(session.steer),
};
