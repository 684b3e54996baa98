/** The engines' contract, as far as a server can keep it. It runs on the stand-in and on a real vLLM. */
import { deepStrictEqual, ok, rejects } from 'node:assert/strict';
import type { Context, Engine, Token } from '../../src/core/engine.ts';
import { generated, largestGap, poolingError, type Reference } from '../gpu/reference.ts';

export interface ServerRig {
  /** A new engine, which remembers nothing. */
  engine(): Promise<Engine>;
  reference: Reference;
}

/** In nats. */
const TOLERANCE = 1e-3;

function within(error: number, limit = TOLERANCE) {
  ok(error <= limit, `${error} is above ${limit}`);
  return error;
}

const figures = (tokens: Token[]) =>
  tokens.flatMap(({ surprisal, top }) => [surprisal, ...top.map(({ logp }) => logp)]);

function gapBetween(actual: Token[], expected: Token[]) {
  deepStrictEqual(
    actual.map(({ id }) => id),
    expected.map(({ id }) => id),
  );
  return within(largestGap(figures(actual), figures(expected)));
}

/** PyTorch's cases that steer every position, or none. */
const casesOf = ({ cases, chats }: Reference) =>
  cases
    .filter(({ steer }) => !steer?.from)
    .map(({ chat, steer, tokens }) => ({
      context: {
        ids: chats[chat].ids,
        steer: steer && { ...steer, vector: Float32Array.from(steer.vector) },
      },
      tokens: tokens.map(({ ids, logps }) => ({
        id: ids[0],
        surprisal: -logps[0],
        entropy: NaN,
        top: ids.map((id, at) => ({ id, logp: logps[at] })),
      })),
    }));

async function worstOf<T>(items: T[], error: (item: T) => Promise<number>) {
  ok(items.length > 0);
  return Math.max(...(await Promise.all(items.map(error))));
}

async function greedyError({ engine, reference }: ServerRig, isSteered: boolean) {
  const served = await engine();
  const cases = casesOf(reference).filter(({ context }) => Boolean(context.steer) === isSteered);
  return worstOf(cases, async ({ context, tokens }) =>
    gapBetween(await generated(served, context, { maxTokens: tokens.length }), tokens),
  );
}

/** Each gives its largest error, if it measures one. */
export const SERVER_CONTRACT: Record<string, (rig: ServerRig) => Promise<number | void>> = {
  'generates as PyTorch does': (rig) => greedyError(rig, false),

  'generates as PyTorch does when steered': (rig) => greedyError(rig, true),

  async 'scores as PyTorch does, steered and not in one batch'({ engine, reference }) {
    const served = await engine();
    return worstOf(casesOf(reference), async ({ context, tokens }) => {
      const { top } = tokens[0];
      const scores = await served.score(context, [
        tokens.map(({ id }) => id),
        [],
        ...top.map(({ id }) => [id]),
      ]);
      return within(
        largestGap(scores.flat(), [
          ...tokens.map(({ surprisal }) => -surprisal),
          ...top.map(({ logp }) => logp),
        ]),
      );
    });
  },

  async 'scores unlikely tokens alike alone, together and inside a text'({ engine, reference }) {
    const [served, context] = [await engine(), { ids: reference.chats[0].ids }];
    const rare = [200, 201, 202];
    const together = await served.score(
      context,
      rare.map((id) => [id]),
    );
    const inside = await served.score(
      context,
      rare.map((id) => [id, 5]),
    );
    return within(
      largestGap(
        together.flat(),
        inside.map(([logp]) => logp),
      ),
    );
  },

  async 'pools as PyTorch does'({ engine, reference }) {
    return within(await poolingError(await engine(), reference));
  },

  async 'adds the vectors of several layers, each at its own'({ engine, reference }) {
    const served = await engine();
    const [low, high] = casesOf(reference).flatMap(({ context }) => context.steer ?? []);
    const ids = reference.chats[0].ids.slice(0, 4);
    const last = async (steer: Context['steer']) => (await served.pool({ ids, steer }, [3, 4]))[high.layer];
    const [one, both] = [await last(low), await last([high, low])];
    const added = both.last.map((value, at) => value - one.last[at]);
    return within(largestGap(added, high.vector) / one.medianNorm);
  },

  async 'gives the plain result after a steered call on a long prompt, and at α = 0'({ engine, reference }) {
    const served = await engine();
    const { steer } = casesOf(reference).find(({ context }) => context.steer).context;
    const ids = Array.from({ length: 140 }, (_, at) => 3 + ((at * at + Date.now()) % 300));
    const [steered] = await generated(served, { ids, steer }, { maxTokens: 1 });
    const zero = { ...steer, vector: steer.vector.map(() => 0) };
    const plain = await generated(served, { ids, steer: zero }, { maxTokens: 3 });
    const [scored] = await served.score({ ids }, [plain.map(({ id }) => id)]);
    ok(largestGap(figures([steered]), figures([plain[0]])) > 0.01);
    return within(
      largestGap(
        scored,
        plain.map(({ surprisal }) => -surprisal),
      ),
    );
  },

  async 'samples by its seed, with the surprisal from before the temperature'({ engine, reference }) {
    const [served, context] = [await engine(), { ids: reference.chats[0].ids }];
    const options = { maxTokens: 8, temperature: 1.5, topP: 0.95, seed: 1 };
    const tokens = await generated(served, context, options);
    // The second engine draws three tokens first, and the rest in another request.
    const other = await engine();
    await generated(other, context, { ...options, maxTokens: 3 });
    gapBetween(await generated(other, context, options), tokens);
    const reseeded = await generated(served, context, { ...options, seed: 2 });
    ok(reseeded.some(({ id }, at) => id !== tokens[at]?.id));
    const [scored] = await served.score(context, [tokens.map(({ id }) => id)]);
    return within(
      largestGap(
        scored,
        tokens.map(({ surprisal }) => -surprisal),
      ),
    );
  },

  async 'lets a call be cancelled without disturbing another'({ engine, reference }) {
    const [served, stop] = [await engine(), new AbortController()];
    const [{ context, tokens }, other] = casesOf(reference);
    const leaveEarly = async () => {
      for await (const token of served.generate(context, { maxTokens: 50 })) return (stop.abort(), token);
    };
    const [kept] = await Promise.all([
      generated(served, context, { maxTokens: 8 }),
      leaveEarly(),
      rejects(generated(served, other.context, { maxTokens: 50, signal: stop.signal }), {
        name: 'AbortError',
      }),
    ]);
    return gapBetween(kept, tokens.slice(0, 8));
  },

  async 'refuses what it cannot compute, and goes on'({ engine }) {
    const served = await engine();
    const { contextLength, vocabSize, hiddenSize, layers } = served.info;
    const attempt = (context: Context) => generated(served, context, { maxTokens: 1 });
    const [ids, steer] = [[5, 6, 7], { layer: 0, from: 0, vector: new Float32Array(hiddenSize).fill(1) }];
    await rejects(attempt({ ids: Array(contextLength).fill(5) }), { code: 'context-full' });
    await rejects(attempt({ ids: [] }), { code: 'bad-input' });
    await rejects(attempt({ ids: [vocabSize] }), { code: 'bad-input' });
    await rejects(attempt({ ids, steer: { ...steer, layer: layers } }), { code: 'bad-input' });
    await rejects(attempt({ ids, steer: { ...steer, vector: steer.vector.map(() => 1e30) } }), {
      code: 'non-finite',
    });
    for (const some of [{ from: 2 }, { to: 2 }])
      await rejects(attempt({ ids, steer: { ...steer, ...some } }), /only some positions/);
    deepStrictEqual((await attempt({ ids }))[0].entropy, NaN);
  },
};
