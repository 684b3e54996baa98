/** Compares an engine with what scripts/fixtures/llama_reference.py recorded. Runs in Node and in a browser. */
import type { Message } from '../../src/core/chat.ts';
import type { Context, Decode, Engine, Token } from '../../src/core/engine.ts';
import type { LoadedEngine } from '../../src/gpu/load.ts';

export interface Reference {
  chats: { messages: Message[]; ids: number[] }[];
  cases: {
    chat: number;
    steer?: { layer: number; from: number; vector: number[] };
    tokens: { ids: number[]; logps: number[]; entropy: number }[];
  }[];
  span: [number, number];
  pooled: { layer: number; mean: number[]; last: number[]; medianNorm: number }[];
  /** The first case's answer, scored with rounded weights. */
  quantized: Record<'q8' | 'q4', number[]>;
}

export async function generated(engine: Engine, context: Context, options: Decode) {
  const tokens: Token[] = [];
  for await (const token of engine.generate(context, options)) tokens.push(token);
  return tokens;
}

export function largestGap(a: ArrayLike<number>, b: ArrayLike<number>) {
  if (a.length !== b.length || a.length === 0) return Infinity;
  return Math.max(...Array.from(a, (value, i) => Math.abs(value - b[i])));
}

function contextOf(reference: Reference, { chat, steer }: Reference['cases'][number]): Context {
  return {
    ids: reference.chats[chat].ids,
    steer: steer && { ...steer, vector: Float32Array.from(steer.vector) },
  };
}

/** The largest error in nats over all cases. A token that differs counts by how much likelier PyTorch found its own. */
export async function greedyError(engine: Engine, reference: Reference, maxTokens = Infinity) {
  const errors = await Promise.all(
    reference.cases.map(async (each) => {
      const expected = each.tokens.slice(0, maxTokens);
      const tokens = await generated(engine, contextOf(reference, each), { maxTokens: expected.length });
      let worst = 0;
      for (const [i, { ids, logps, entropy }] of expected.entries()) {
        const token = tokens[i];
        const top = token.top.map(({ logp }) => logp);
        worst = Math.max(
          worst,
          largestGap([-token.surprisal, token.entropy, ...top], [logps[0], entropy, ...logps]),
        );
        if (token.id !== ids[0])
          return Math.max(worst, logps[0] - (logps[ids.indexOf(token.id)] ?? -Infinity));
      }
      return worst;
    }),
  );
  return Math.max(...errors);
}

/** The largest error of a pooled value, as a share of its layer's median norm. */
export async function poolingError(engine: LoadedEngine, { chats, span, pooled }: Reference) {
  const layers = await engine.pool({ ids: chats[0].ids }, span);
  const errors = pooled.map(({ layer, mean, last, medianNorm }) => {
    const ours = layers[layer];
    return (
      largestGap([...ours.mean, ...ours.last, ours.medianNorm], [...mean, ...last, medianNorm]) / medianNorm
    );
  });
  return Math.max(...errors);
}

/** Whole distributions at every position of PyTorch's answers, steered and not. */
export async function answerDistributions(engine: LoadedEngine, reference: Reference) {
  const rows = reference.cases.map((each) => {
    const { ids, steer } = contextOf(reference, each);
    const answer = each.tokens.slice(0, -1).map((token) => token.ids[0]);
    return engine.distributions({ ids: [...ids, ...answer], steer }, ids.length - 1);
  });
  return (await Promise.all(rows)).flat();
}

export function meanKl(exact: Float32Array[], rough: Float32Array[]) {
  const each = exact.map((p, row) =>
    p.reduce((sum, logp, id) => sum + Math.exp(logp) * (logp - rough[row][id]), 0),
  );
  return each.reduce((sum, kl) => sum + kl, 0) / each.length;
}
