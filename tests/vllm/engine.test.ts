import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { Connection } from '../../src/vllm/connection.ts';
import { readStates } from '../../src/vllm/lens.ts';
import { ServedModel } from '../../src/vllm/served-model.ts';
import { generated, largestGap } from '../gpu/reference.ts';
import { readFixture } from '../support/fixtures.ts';
import { RECORDED } from '../support/vllm-stand-in.ts';
import { SERVER_CONTRACT } from './contract.ts';
import { engineOn, refusal, serve, withLens, withoutLens } from './support.ts';

const reference = readFixture('tiny-llama-reference.json');
const context = { ids: reference.chats[0].ids };
const idsOf = (tokens) => tokens.map(({ id }) => id);
const prompts = (count: number) => Array.from({ length: count }, (_, at) => ({ ids: [5, 6, 10 + at] }));

test.each(Object.keys(SERVER_CONTRACT))('%s', async (title) => {
  const server = await serve(withLens);
  await SERVER_CONTRACT[title]({ engine: () => engineOn(server), reference });
});

describe('replies of a real server, byte for byte', async () => {
  const { chats, cases } = readFixture('smollm2-135m-reference.json');
  const { ids } = chats[0];
  async function replaying(reply) {
    const { url } = await serve(withoutLens, { fault: () => reply });
    return new ServedModel(new Connection({ url }), 'any', { layers: 30, hiddenSize: 576 });
  }

  test.each([
    ['stream', 0, 4],
    ['stopped', 0, 2],
    ['steered', 2, 4],
  ])('%s gives PyTorch’s tokens', async (name, index, count) => {
    const tokens = [];
    await (
      await replaying(RECORDED[name])
    ).generate({ ids }, { max_tokens: 4 }, (token) => tokens.push(token) > 0);
    const expected = cases[index].tokens.slice(0, count);
    expect(tokens.map(({ top }) => idsOf(top))).toEqual(expected.map((token) => token.ids));
    expect(
      largestGap(
        tokens.map(({ surprisal }) => -surprisal),
        expected.map(({ logps }) => logps[0]),
      ),
    ).toBeLessThan(1e-3);
  });

  test('scores and hidden states are read', async () => {
    const expected = cases[0].tokens.slice(0, 4);
    const answer = expected.map((token) => token.ids[0]);
    const { given, after } = await (
      await replaying(RECORDED.scored)
    ).score({ ids: [...ids, ...answer.slice(0, 3)] }, ids.length, answer[3]);
    expect(
      largestGap(
        [...given, after.get(answer[3])],
        expected.map(({ logps }) => logps[0]),
      ),
    ).toBeLessThan(1e-3);
    const model = await replaying(RECORDED.states);
    const [{ mean, last }] = await model.pool({ ids: ids.slice(0, 2) }, 0, [14]);
    // The first token's state is by far the largest.
    expect(Math.hypot(...mean)).toBeGreaterThan(10 * Math.hypot(...last));
    await expect(model.pool({ ids: ids.slice(0, 3) }, 0, [14])).rejects.toThrow(/1 × 2 × 576.*1 × 3 × 576/);
  });
});

test.each([
  ['torch.bfloat16', [0x3fc0, 0xc000]],
  ['torch.float16', [0x3e00, 0xc000]],
] as const)('hidden states in %s are widened', async (type, bits) => {
  const data = Buffer.from(Uint16Array.from([0, 0, ...bits]).buffer).toString('base64');
  const stateAt = await readStates({ data, original_dtype: type, shape: [1, 2, 2] }, [1, 2, 2]);
  expect([...stateAt(0, 1)]).toEqual([1.5, -2]);
});

describe('proofs', () => {
  test('another tokenizer, processed log-probabilities and another model are refused', async () => {
    const shifted = { ...withoutLens, encode: (text) => withLens.encode(text).map((id) => id + 1) };
    await expect(engineOn(await serve(shifted))).rejects.toThrow(/tokenizer .* is not that of tiny-llama/);
    await expect(engineOn(await serve(withoutLens, { isProcessed: true }))).rejects.toThrow(
      /--logprobs-mode raw_logprobs/,
    );
    const other = await serve({ ...withoutLens, name: 'lab/other' });
    await expect(engineOn(other)).rejects.toThrow(/serves lab\/other, and not tiny-llama/);
    expect((await engineOn(other, { serverModel: 'lab/other' })).info.server.model).toBe('lab/other');
  });

  test('plain vLLM, which ignores a vector, is not asked to steer or pool', async () => {
    const engine = await engineOn(await serve());
    const steer = { layer: 1, from: 0, vector: new Float32Array(64).fill(1) };
    await expect(engine.score({ ...context, steer }, [[5]])).rejects.toThrow(/vllm-lens/);
    await expect(engine.pool(context, [0, 1])).rejects.toThrow(/vllm-lens/);
  });

  const unsteered = (body) => ({
    ...body,
    vllm_xargs: { ...body.vllm_xargs, apply_steering_vectors: undefined },
  });
  /** Hands a request the steering of the last one that had any, where `when` says so. */
  function leaking(when) {
    let earlier;
    return (body) => {
      const given = when(body) && earlier ? { ...body, vllm_xargs: earlier } : body;
      if (body.vllm_xargs?.apply_steering_vectors)
        earlier = { ...body.vllm_xargs, output_residual_stream: undefined };
      return given;
    };
  }
  test.each([
    ['is not added', unsteered],
    [
      'does not change the output',
      (body) => (body.vllm_xargs?.output_residual_stream ? body : unsteered(body)),
    ],
    [
      'a zero vector changes',
      leaking((body) => body.vllm_xargs?.apply_steering_vectors?.includes('AAAAAAAAAAAA')),
    ],
    ['changes later plain ones', leaking((body) => body.stream && !body.vllm_xargs)],
    ['generated tokens are not steered', (body) => (body.stream ? unsteered(body) : body)],
  ])('steering is withheld where it fails the check "%s"', async (fault, misread) => {
    const { can, lacks } = await engineOn(await serve(withLens, { misread }));
    expect([...can]).toEqual(['hidden']);
    expect(lacks.steer).toContain(fault);
  });

  test('a server that comes back without its plug-in steers nothing in silence', async () => {
    const server = await serve(withLens);
    const engine = await engineOn(server);
    server.behaviour.fault = () => ((server.behaviour = {}), (server.model = withoutLens), 'drop');
    const steer = { layer: 1, from: 0, vector: new Float32Array(64).fill(1) };
    await expect(engine.score({ ...context, steer }, [[5]])).rejects.toThrow(
      /has changed since it was checked/,
    );
  });
});

describe('requests', () => {
  test('the stated number are in flight, shared among the servers of the model', async () => {
    const servers = [await serve(), await serve(), await serve({ ...withoutLens, name: 'other' })];
    const notes = [];
    const engine = await engineOn(servers, { serverRequests: 6 }, (note) => notes.push(note));
    let letGo;
    const gate = new Promise((resolve) => (letGo = resolve));
    for (const { behaviour } of servers) behaviour.pace = () => gate;
    const all = Promise.all(prompts(20).map((each) => generated(engine, each, { maxTokens: 2 })));
    await vi.waitFor(() => expect(servers.map(({ seen }) => seen.inFlight)).toEqual([3, 3, 0]), 60_000);
    await sleep(50);
    expect(servers.map(({ seen }) => seen.inFlight)).toEqual([3, 3, 0]);
    letGo();
    await all;
    expect(notes).toEqual([expect.stringMatching(/does not serve tiny-llama/)]);
  });

  test('a halt cancels its request, and an equal call makes none', async () => {
    const server = await serve();
    const engine = await engineOn(server);
    server.behaviour.pace = () => sleep(20);
    server.behaviour.misread = (body) => ({ ...body, stop_token_ids: [] });
    const before = { ...server.seen };
    for await (const token of engine.generate(context, { maxTokens: 1000 })) if (token) break;
    await vi.waitFor(() => expect(server.seen.inFlight).toBe(0), 60_000);
    expect(server.seen.tokens - before.tokens).toBeLessThan(500);
    await generated(engine, context, { maxTokens: 1 });
    expect(server.seen.completions - before.completions).toBe(1);
  });

  test('a reader may wait for a score with one request in flight', async () => {
    const engine = await engineOn(await serve(), { serverRequests: 1 });
    for await (const { id } of engine.generate(context, { maxTokens: 2 }))
      expect(await engine.score(context, [[id]])).toEqual([[expect.any(Number)]]);
  });

  test.each([0, 1.5])(
    'a 429, a 503 and dropped streams change no token at temperature %d',
    async (temperature) => {
      const server = await serve();
      const options = { maxTokens: 8, temperature, seed: 3 };
      const expected = await generated(await engineOn(server), context, options);
      const engine = await engineOn(server);
      const faults = [refusal(429), 2, refusal(503), 3];
      // The proofs that follow a failure name no stop ids.
      server.behaviour.fault = (body) => body.stop_token_ids && faults.shift();
      expect(idsOf(await generated(engine, context, options))).toEqual(idsOf(expected));
      expect(faults).toEqual([]);
    },
  );

  test('a sample goes on from its tokens where the server draws others the second time', async () => {
    const server = await serve();
    const engine = await engineOn(server);
    const options = { maxTokens: 6, temperature: 3 };
    await generated(engine, context, { ...options, maxTokens: 3 });
    server.behaviour.misread = (body) => ({ ...body, seed: body.seed + 1 });
    const tokens = await generated(engine, context, options);
    const [scored] = await engine.score(context, [idsOf(tokens)]);
    expect(tokens).toHaveLength(6);
    expect(
      largestGap(
        scored,
        tokens.map(({ surprisal }) => -surprisal),
      ),
    ).toBeLessThan(1e-3);
  });

  test('the wait counts the time that failing requests take', async () => {
    const server = await serve();
    const engine = await engineOn(server, { serverWait: 0.4 });
    let attempts = 0;
    server.behaviour.fault = (body) => body.stop_token_ids && (attempts++, 0);
    server.behaviour.pace = () => sleep(150);
    await expect(generated(engine, context, { maxTokens: 1 })).rejects.toMatchObject({
      code: 'server-failed',
    });
    // The delays alone would allow four.
    expect(attempts).toBeLessThan(4);
  });

  test('one server of two may stay down, and a lone one may restart', async () => {
    const [first, second] = [await serve(), await serve()];
    const engine = await engineOn([first, second]);
    first.close();
    await Promise.all(prompts(4).map((each) => generated(engine, each, { maxTokens: 1 })));
    second.close();
    const waiting = generated(engine, context, { maxTokens: 1 });
    await sleep(150);
    await serve(withoutLens, {}, Number(new URL(second.url).port));
    expect(await waiting).toHaveLength(1);
  });
});
