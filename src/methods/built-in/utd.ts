import type { BuiltInMethod } from '../method.ts';

export const utd: BuiltInMethod = {
  label: 'UTD',
  description: 'Drafts, then critiques and refines only if uncertainty crosses τ.',
  secondThought: 'Critique',
  traits: { gated: true, critiques: true },
  ungated: 'always',
  run: (session) => session.gate(session.critique),
};
