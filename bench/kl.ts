/** Runs in Node and in the browser. */

/** The text that every contestant is scored on: a prompt, and the f32 model's own answer. */
export interface Text {
  ids: number[];
  /** The first position whose prediction counts. */
  from: number;
}

/** llama.cpp and wllama tell their likeliest tokens only. This many leave almost no probability out. */
export const TOLD_TOKENS = 2000;

export type Told = { id: number; logprob: number }[];

/** The mean KL from `exact`, which holds a row of log-probabilities for each position, to `rough`. */
export function meanKl(exact: Float32Array, rough: (Float32Array | Told | undefined)[]): number {
  const width = exact.length / rough.length;
  const each = rough.flatMap((row, at) => {
    if (!row) return [];
    const logps = exact.subarray(at * width, (at + 1) * width);
    return row instanceof Float32Array ? klToLogits(logps, row) : klToTold(logps, row);
  });
  if (2 * each.length < rough.length) throw new Error('Most of the text could not be scored.');
  return each.reduce((sum, kl) => sum + kl, 0) / each.length;
}

function klToLogits(exact: Float32Array, logits: Float32Array): number {
  const top = logits.reduce((most, logit) => Math.max(most, logit));
  const normaliser = top + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  return exact.reduce((sum, logp, id) => sum + Math.exp(logp) * (logp - logits[id]! + normaliser), 0);
}

/** Compares within the told tokens, since the little that they leave is lost in rounding. */
function klToTold(exact: Float32Array, told: Told): number {
  const mass = Math.log(told.reduce((sum, { id }) => sum + Math.exp(exact[id]!), 0));
  return klToLogits(
    Float32Array.from(told, ({ id }) => exact[id]! - mass),
    Float32Array.from(told, ({ logprob }) => logprob),
  );
}

/** Each prefix of the text whose next token is scored. */
export function prefixesOf({ ids, from }: Text): number[][] {
  return ids.slice(from).map((_, at) => ids.slice(0, from + at + 1));
}
