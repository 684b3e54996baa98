import { meanKl, type Text, type Told, TOLD_TOKENS } from '../kl.ts';
import type { Spelled } from '../reference.ts';
import { fetchExact, importPeer, offer } from './contestant.ts';

interface Wllama {
  setCompat(compat: null): void;
  loadModel(files: Blob[], settings: object): Promise<void>;
  getNumThreads(): number;
  createCompletion(request: object): Promise<{
    choices: [{ logprobs: { content: [{ top_probs: { id: number; prob: number }[] }] } }];
    usage: { prompt_tokens: number };
    timings: { predicted_n: number; predicted_ms: number };
  }>;
}

let wllama: Wllama;

const jobs = {
  async load(file: string, threads: number, settings: object): Promise<void> {
    const { Wllama } = await importPeer<{ Wllama: new (paths: object, config: object) => Wllama }>(
      '@wllama/wllama/esm/index.js',
    );
    wllama = new Wllama(
      { default: '/peers/@wllama/wllama/esm/wasm/wllama.wasm' },
      { suppressNativeLog: true },
    );
    // Its builds for older browsers are on another site.
    wllama.setCompat(null);
    const gguf = await (await fetch(`/model/${file}`)).blob();
    await wllama.loadModel([gguf], { n_threads: threads, n_gpu_layers: 0, n_parallel: 1, ...settings });
    if (wllama.getNumThreads() !== threads) throw new Error(`wllama did not start ${threads} threads.`);
  },

  /** By its own clock, which starts at the first token. */
  async rate(prompt: string, tokens: number): Promise<number> {
    const greedy = { temperature: 0, top_k: 1, ignore_eos: true };
    const { timings } = await wllama.createCompletion({ prompt, max_tokens: tokens + 1, ...greedy });
    return (1000 * (timings.predicted_n - 1)) / timings.predicted_ms;
  },

  /** Leaves out a prefix that it splits into other tokens, as it may one that ends in blank lines. */
  async kl({ from }: Text, { prefixes, fragments }: Spelled): Promise<number> {
    // It fails on a reply that lists part of a character, so such tokens are sampled away.
    const sampling = {
      temperature: 1,
      top_k: TOLD_TOKENS,
      top_p: 1,
      min_p: 0,
      ignore_eos: true,
      logit_bias: fragments.map((id) => [id, false]),
    };
    const telling = { max_tokens: 1, n_probs: TOLD_TOKENS, post_sampling_probs: true };
    const rows: (Told | undefined)[] = [];
    for (const prompt of prefixes) {
      const { choices, usage } = await wllama.createCompletion({ prompt, ...sampling, ...telling });
      const told = choices[0].logprobs.content[0].top_probs.map(({ id, prob }) => ({
        id,
        logprob: Math.log(prob),
      }));
      rows.push(usage.prompt_tokens === from + rows.length + 1 ? told : undefined);
    }
    return meanKl(await fetchExact(), rows);
  },
};

export type WllamaJobs = typeof jobs;
offer(jobs);
