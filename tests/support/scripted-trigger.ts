import type { Trigger } from '../../src/steering/trigger/trigger.ts';
import { scriptedEngine } from './scripted-engine.ts';

/** A trigger for the scripted engine, which says the same at every layer. */
export function scriptedTrigger(predict: (text: string) => Float32Array, mean: Float32Array): Trigger {
  const { info } = scriptedEngine();
  return {
    name: 'scripted.safetensors',
    hash: 'scripted',
    card: {
      version: 1,
      route: 'fit',
      model: info,
      settings: { options: 'shown', pool: 'mean', maxTokens: 512 },
      encoder: { name: 'scripted', revision: 'scripted', weights: 'f32' },
      datasets: ['lessons'],
      transitions: { 'wrong-right': 4, 'right-right': 6, 'right-wrong': 0, 'wrong-wrong': 0 },
      share: 1,
      seed: 0,
      trained: 8,
      heldOut: 2,
      questions: [],
      errors: Array(info.layers).fill({ trigger: 0.5, mean: 1 }),
    },
    mean: Array(info.layers).fill(mean),
    predict: async (text) => predict(text),
  };
}
