const STARTERS = new Map([
  ['HuggingFaceTB/SmolLM2-360M-Instruct', 'models/triggers/smollm2-360m.safetensors'],
]);

/** Where below public/ the trigger that ships for a model is, if one does. */
export function starterTriggerPath(model: string): string | undefined {
  return STARTERS.get(model);
}
