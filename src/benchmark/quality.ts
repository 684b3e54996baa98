import { mean } from 'd3-array';
import type { Call } from '../core/engine.ts';
import type { LoadedEngine } from '../gpu/load.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';

type Judged = Pick<LoadedEngine, 'chat' | 'distributions'>;

function divergence(reference: Float32Array, other: Float32Array): number {
  return reference.reduce((sum, logp, id) => sum + Math.exp(logp) * (logp - other[id]!), 0);
}

/** KL(reference ‖ engine) in nats, averaged over the tokens of the built-in worked solutions. */
export async function meanKl(
  engine: Judged,
  reference: Judged,
  { signal }: Call = {},
): Promise<{ kl: number; tokens: number }> {
  const divergences: number[] = [];
  for (const { question, solution } of BUILT_IN_QUESTIONS) {
    if (!solution) continue;
    signal?.throwIfAborted();
    const prompt = engine.chat.prompt([{ role: 'user', content: question }]);
    const context = { ids: [...prompt, ...engine.chat.encode(solution, { before: prompt })] };
    const ours = await engine.distributions(context, prompt.length - 1);
    const theirs = await reference.distributions(context, prompt.length - 1);
    divergences.push(...theirs.map((row, at) => divergence(row, ours[at]!)));
  }
  return { kl: mean(divergences)!, tokens: divergences.length };
}
