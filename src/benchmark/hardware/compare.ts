/** One engine's steps against another's reading of the same text, plain and steered. */
import type { Context, Engine, Token } from '../../core/engine.ts';
import { seededRandom } from '../../core/random.ts';
import { TOLERANCE } from '../../gpu/check/check.ts';
import type { LoadedEngine } from '../../gpu/schedule/engine.ts';

const GENERATED = 3;
/** Steering must move the results this much, or a device that ignored it would pass. */
const LEAST_EFFECT = 10 * TOLERANCE.exact;

export interface Answer {
  context: Context;
  tokens: Token[];
}

/** In nats. The errors are the largest in the top five and the entropy. */
export interface Comparison {
  promptTokens: number;
  plainError: number;
  steeredError: number;
  steeringEffect: number;
  tolerance: number;
}

/** A plain and a steered answer to one prompt, which step as a batch. */
export function answersOf(engine: Engine, promptTokens: number): Promise<Answer[]> {
  const { vocabSize, hiddenSize, layers } = engine.info;
  const random = seededRandom('hardware check');
  const ids = Array.from({ length: promptTokens }, () => Math.floor(random() * vocabSize));
  const vector = new Float32Array(hiddenSize).map(() => 4 * random() - 2);
  const steer = { layer: (layers >> 1) - 1, from: promptTokens - 2, vector };
  return Promise.all(
    [{ ids }, { ids, steer }].map(async (context) => {
      const tokens: Token[] = [];
      for await (const token of engine.generate(context, { maxTokens: GENERATED })) tokens.push(token);
      return { context, tokens };
    }),
  );
}

function errorOf({ top, entropy }: Token, logps: Float32Array): number {
  const likeliest = logps.toSorted().reverse();
  const exactEntropy = logps.reduce((sum, logp) => sum - Math.exp(logp) * logp, 0);
  // By id and by rank, so that a near tie may go either way and a likely token may not be missed.
  const gaps = top.flatMap(({ id, logp }, rank) => [logp - logps[id]!, logp - likeliest[rank]!]);
  return Math.max(...[entropy - exactEntropy, ...gaps].map(Math.abs));
}

export async function compare(answers: Answer[], reference: LoadedEngine): Promise<Comparison> {
  const promptTokens = answers[0]!.context.ids.length;
  const exact: Float32Array[][] = [];
  for (const { context, tokens } of answers) {
    const ids = [...context.ids, ...tokens.slice(0, -1).map(({ id }) => id)];
    exact.push(await reference.distributions({ ...context, ids }, promptTokens - 1));
  }
  const [plainError, steeredError] = answers.map(({ tokens }, row) =>
    Math.max(...tokens.map((token, at) => errorOf(token, exact[row]![at]!))),
  ) as [number, number];
  const steeringEffect = errorOf(answers[1]!.tokens[0]!, exact[0]![0]!);
  return { promptTokens, plainError, steeredError, steeringEffect, tolerance: TOLERANCE.exact };
}

export function faultOf({
  plainError,
  steeredError,
  steeringEffect,
  tolerance,
}: Comparison): string | undefined {
  if (!(plainError <= tolerance)) return `it is ${plainError.toPrecision(2)} nats from the CPU`;
  if (!(steeredError <= tolerance)) return `steered, it is ${steeredError.toPrecision(2)} nats from the CPU`;
  return steeringEffect >= LEAST_EFFECT ? undefined : 'steering changed too little to be checked';
}
