import type { Architecture } from './architecture.ts';
import { withDefaults } from './config.ts';
import { llama } from './llama.ts';

/** A Llama, once it has no sliding window. llama.cpp knows it only as one, so its GGUF files say "llama". */
export const mistral: Architecture = {
  ...llama,
  label: 'Mistral',
  examples: 'Mistral 7B, Mistral Nemo',
  parse: (source) => llama.parse(withDefaults(source, { sliding_window: 4096 })),
};
