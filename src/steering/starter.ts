const STARTERS = new Map<string, string>();

/** Where below public/ the trigger that ships for a model is, if one does. */
export function starterTriggerPath(model: string): string | undefined {
  return STARTERS.get(model);
}
