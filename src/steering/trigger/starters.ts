/** The triggers that ship, each with its path below public/. */
export const STARTERS = [
  {
    model: 'HuggingFaceTB/SmolLM2-360M-Instruct',
    path: 'models/triggers/smollm2-360m.safetensors',
    hash: '6f741682d8897787b26ae8f814c163bf0cb53813cf704d43ba855860d9d53d4c',
  },
  {
    model: 'HuggingFaceTB/SmolLM3-3B',
    path: 'models/triggers/smollm3-3b.safetensors',
    hash: '97c31a9a1d1d9db94b7690d42a0dd3cc8733d7aa1b26e7db461192c7688ab572',
  },
];

export function starterTriggerPath(model: string): string | undefined {
  return STARTERS.find((starter) => starter.model === model)?.path;
}

export const isStarter = (hash?: string): boolean => STARTERS.some((starter) => starter.hash === hash);
