/** What every backend must do, on the tiny checkpoint. It uses no test runner, so that a browser can run it too. */
import type { Context, Token } from '../../src/core/engine.ts';
import type { Weights } from '../../src/core/model-info.ts';
import type { LoadedEncoder } from '../../src/gpu/bert/load.ts';
import type { LoadedEngine } from '../../src/gpu/load.ts';
import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import layered from '../fixtures/tiny-llama-layers.json' with { type: 'json' };
import { generated, greedyError, largestGap, poolingError, type Reference } from './reference.ts';

export interface Rig {
  /** A new engine, with empty caches. */
  engine(
    weights?: Weights,
    limits?: Partial<Pick<Runtime, 'cacheBudget' | 'bindingLimit'>>,
  ): Promise<LoadedEngine>;
  encoder(weights: Weights): Promise<LoadedEncoder>;
  reference: Reference;
  bert: Record<string, { text: string; ids: number[]; values: number[] }[]>;
}

/** In nats: how far a result may depend on what is cached or batched beside it. */
const TOLERANCE = 1e-4;
const BYTES_PER_TOKEN = 2 * 4 * 2 * 16 * 4;

function atMost(value: number, limit: number, what: string) {
  if (!(value <= limit)) throw new Error(`${what} is ${value}, above ${limit}`);
}

function equal(actual: unknown, expected: unknown) {
  const [a, b] = [JSON.stringify(actual), JSON.stringify(expected)];
  if (a !== b) throw new Error(`${a} is not ${b}`);
}

function sameTokens(actual: Token[], expected: Token[]) {
  equal(
    actual.map(({ id }) => id),
    expected.map(({ id }) => id),
  );
  const figures = (tokens: Token[]) =>
    tokens.flatMap(({ entropy, top }) => [entropy, ...top.map(({ logp }) => logp)]);
  atMost(largestGap(figures(actual), figures(expected)), TOLERANCE, 'the difference');
}

const failure = (work: Promise<unknown>) =>
  work.then(
    () => 'no failure',
    (error) => (error.name === 'UserError' ? error.code : error.name),
  );
const prompt = (length: number, salt = 0) =>
  Array.from({ length }, (_, i) => 3 + ((i * i * 7 + i + salt * 31) % 300));
const steer = (layer: number, strength: number, from = 0) => ({
  layer,
  from,
  vector: Float32Array.from({ length: 64 }, (_, i) => strength * Math.sin(i * (layer + 2))),
});
const CROWD: Context[] = [
  { ids: prompt(9) },
  { ids: prompt(9), steer: steer(0, 500) },
  { ids: prompt(30, 1), steer: steer(2, 3, 29) },
  { ids: prompt(1, 2) },
  { ids: prompt(40, 3), steer: steer(3, -500) },
];

/** Calls end at different times, so that rows leave the middle of the batch. */
const together = (engine: LoadedEngine) =>
  Promise.all(CROWD.map((context, i) => generated(engine, context, { maxTokens: 3 + i })));

async function oneByOne(engine: LoadedEngine) {
  const results = [];
  for (const [i, context] of CROWD.entries())
    results.push(await generated(engine, context, { maxTokens: 3 + i }));
  return results;
}

export const CONTRACT: Record<string, (rig: Rig) => Promise<void>> = {
  async 'equals PyTorch, steered and not, on prompts of over 32 tokens'({ engine, reference }) {
    const f32 = await engine('f32');
    atMost(33, Math.min(...reference.chats.map(({ ids }) => ids.length)), 'the bound on prompts');
    atMost(await greedyError(f32, reference, 8), 1e-3, 'the error');
    atMost(await poolingError(f32, reference), 1e-4, 'the pooling error');
  },

  async 'equals PyTorch with several layers steered, batched or after what is cached'({ engine }) {
    const check = async (model: LoadedEngine, { steers, logps }: (typeof layered.cases)[number]) => {
      const list = steers.map(([layer, from, to]) => ({ ...steer(layer!, 0.5, from!), to: to ?? undefined }));
      const [scores] = await model.score({ ids: layered.prompt, steer: list }, [layered.rest]);
      atMost(largestGap(scores, logps), 1e-3, `the error with ${JSON.stringify(steers)}`);
    };
    const f32 = await engine('f32');
    for (const each of layered.cases) await check(f32, each);
    await Promise.all(layered.cases.map((each) => check(f32, each)));
  },

  async 'steers up to a position, whatever is cached'({ engine }) {
    const [ids, rest] = [prompt(6), prompt(6, 1)];
    const scores = async (model: LoadedEngine, change?: Context['steer']) =>
      (await model.score({ ids, steer: change }, [rest]))[0];
    const used = await engine('f32');
    // The last block's output reaches no later token, so each position is either steered or as it was.
    const [plain, steered] = [await scores(used), await scores(used, steer(3, 5))];
    const joined = [...steered.slice(0, 3), ...plain.slice(3)];
    atMost(0.01, Math.min(...plain.map((logp, at) => Math.abs(logp - steered[at]))), 'the least effect');
    atMost(largestGap(await scores(used, { ...steer(3, 5), to: 8 }), joined), TOLERANCE, 'the difference');
    await scores(used, steer(1, 5));
    const early = { ...steer(1, 5), to: 3 };
    atMost(
      largestGap(await scores(used, early), await scores(await engine('f32'), early)),
      TOLERANCE,
      'the difference',
    );
  },

  async 'equals PyTorch on weights rounded to 8 and 4 bits, also with every matrix split'({
    engine,
    reference,
  }) {
    const answer = reference.cases[0].tokens.map(({ ids }) => ids[0]);
    const scores = async (model: LoadedEngine) =>
      (await model.score({ ids: reference.chats[0].ids }, [answer]))[0];
    for (const weights of ['q8', 'q4'] as const) {
      const whole = await engine(weights);
      const logps = await scores(whole);
      const meanError =
        logps.reduce((sum, logp, i) => sum + Math.abs(logp - reference.quantized[weights][i]), 0) /
        logps.length;
      // The native CPU also rounds activations, to which random weights are far more sensitive than trained ones.
      atMost(meanError, whole.info.backend === 'cpu' ? 0.15 : 1e-3, `the mean error at ${weights}`);
      atMost(
        largestGap(await scores(await engine(weights, { bindingLimit: 3000 })), logps),
        TOLERANCE,
        'the effect of splitting',
      );
    }
  },

  async 'gives exactly the unsteered result at α = 0, also after a steered call'({ engine }) {
    const ids = prompt(12);
    const plain = await generated(await engine(), { ids }, { maxTokens: 4 });
    const used = await engine();
    const steered = await generated(used, { ids, steer: steer(1, 5) }, { maxTokens: 4 });
    equal(await generated(used, { ids, steer: steer(1, 0) }, { maxTokens: 4 }), plain);
    atMost(0.01, Math.abs(steered[0].surprisal - plain[0].surprisal), 'the least effect of steering');
  },

  async 'gives a call among strongly steered others what it gives that call alone'({ engine }) {
    const alone = await oneByOne(await engine());
    (await together(await engine())).forEach((tokens, i) => sameTokens(tokens, alone[i]));
  },

  async 'gives the same with a cache as without'({ engine }) {
    const [warm, cold] = [await engine(), await engine('q8', { cacheBudget: 0 })];
    const ids = prompt(28);
    const first = await generated(warm, { ids }, { maxTokens: 8 });
    const answer = first.map(({ id }) => id);
    const [scored] = await cold.score({ ids }, [answer]);
    atMost(
      largestGap(
        scored,
        first.map(({ surprisal }) => -surprisal),
      ),
      TOLERANCE,
      'scored against generated',
    );
    for (const context of [
      { ids: [...ids, ...answer.slice(0, 6), 7, 8, 9] },
      { ids: ids.slice(0, 20) },
      { ids, steer: steer(1, 5, 15) },
      { ids, steer: steer(1, 5, 10) },
      { ids, steer: steer(2, 5, 10) },
    ]) {
      sameTokens(
        await generated(warm, context, { maxTokens: 2 }),
        await generated(cold, context, { maxTokens: 2 }),
      );
    }
  },

  async 'gives the same when caches are evicted and rows wait their turn'({ engine }) {
    const roomy = await together(await engine());
    const tight = await engine('q8', { cacheBudget: 256 * BYTES_PER_TOKEN });
    (await together(tight)).forEach((tokens, i) => sameTokens(tokens, roomy[i]));
    const longer = { maxTokens: 6 };
    sameTokens(await generated(tight, CROWD[0], longer), await generated(await engine(), CROWD[0], longer));
  },

  async 'lets a call be cancelled without disturbing another'({ engine }) {
    const expected = await generated(await engine(), CROWD[0], { maxTokens: 8 });
    const shared = await engine();
    const stop = new AbortController();
    const leaveEarly = async (context: Context) => {
      for await (const token of shared.generate(context, { maxTokens: 50 })) {
        stop.abort();
        return token;
      }
    };
    const [, , aborted, kept] = await Promise.all([
      leaveEarly(CROWD[1]),
      leaveEarly(CROWD[0]),
      failure(generated(shared, CROWD[2], { maxTokens: 50, signal: stop.signal })),
      generated(shared, CROWD[0], { maxTokens: 8 }),
    ]);
    equal(aborted, 'AbortError');
    sameTokens(kept, expected);
  },

  async 'refuses what it cannot compute, and goes on'({ engine }) {
    const tiny = await engine();
    const attempt = (context: Context) => failure(generated(tiny, context, { maxTokens: 1 }));
    const ids = prompt(3);
    equal(await attempt({ ids: prompt(2049) }), 'context-full');
    equal(await attempt({ ids: [] }), 'bad-input');
    equal(await attempt({ ids: [320] }), 'bad-input');
    equal(await failure(generated(tiny, { ids }, { maxTokens: 1, temperature: 1, topP: 0 })), 'bad-input');
    equal(await attempt({ ids, steer: steer(4, 1) }), 'bad-input');
    equal(await attempt({ ids, steer: { ...steer(0, 1), vector: new Float32Array(63) } }), 'bad-input');
    equal(await attempt({ ids, steer: steer(0, 1e30) }), 'non-finite');
    equal(await attempt({ ids }), 'no failure');
  },

  async 'encodes and classifies with BERT as PyTorch does'({ encoder, bert }) {
    for (const [weights, limit] of [
      ['f32', 1e-3],
      ['q8', 0.1],
    ] as const) {
      const tiny = await encoder(weights);
      for (const [i, { text, ids, values }] of bert.tinyEmbedding.slice(0, 2).entries()) {
        const { embedding, logits } = await tiny.encode(text);
        equal(tiny.tokenize(text).ids, ids);
        atMost(
          largestGap([...embedding, ...logits], [...values, ...bert.tinyLogits[i].values]),
          limit,
          weights,
        );
      }
    }
  },
};
