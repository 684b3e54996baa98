import type { BuiltInMethod } from '../method.ts';

export const utdVote: BuiltInMethod = {
  label: 'UTD + vote',
  description: 'Drafts, then holds a vote of samples only if uncertainty crosses τ.',
  secondThought: 'Vote',
  traits: { gated: true, votes: true },
  reads: ['samples', 'sampleTemperature'],
  ungated: 'vote',
  run: (session) => session.gate(session.vote),
};
