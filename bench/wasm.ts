/** Decoding in Chromium on wasm: our engine in one race with the peers, or with the companion. */
import path from 'node:path';
import { alternate } from '../src/benchmark/measure.ts';
import type { OurJobs } from './browser/thinktwice.ts';
import type { TransformersJobs } from './browser/transformers-js.ts';
import type { WllamaJobs } from './browser/wllama.ts';
import { kept } from './cache.ts';
import { withCompanion } from './companion.ts';
import { compare, type Comparison, type Entry, ourDecode, type Plan } from './comparison.ts';
import { q8Gguf } from './llama-cpp.ts';
import { describeBuild, ensureBuild } from './onnx-builds.ts';
import { companionKl, referenceOf } from './reference.ts';
import { ensureBrowserPeers, versionOf } from './setup.ts';
import { openTab, type Tab, withTab } from './tab.ts';

export const WASM_PEERS = ['wllama', 'transformers.js'] as const;
type Peer = (typeof WASM_PEERS)[number];

const TARGETS: Record<Peer, number> = { wllama: 2, 'transformers.js': 1.2 };
const MAX_KL = 0.01;
/** A trial is short and noisy, so every build that reaches this share of the fastest is raced. */
const RACED_SHARE = 0.5;
const TRIAL_TOKENS = 8;
/** Unlike the one that transformers.js picks by itself, this build has no Asyncify overhead. */
const PLAIN_RUNTIME = 'ort-wasm-simd-threaded';
const WLLAMA_SETTINGS = {
  'flash attention on': { flash_attn: true },
  'flash attention off': { flash_attn: false },
  'flash attention on, f32 cache': { flash_attn: true, cache_type_k: 'f32', cache_type_v: 'f32' },
  'flash attention off, f32 cache': { flash_attn: false, cache_type_k: 'f32', cache_type_v: 'f32' },
};

interface Contestant {
  name: string;
  rate(round: number): Promise<number>;
  kl(): Promise<number>;
  tab: Tab<unknown>;
}

interface Field {
  contestants: Contestant[];
  notes: string[];
}

type Open = <Jobs extends object>(worker: string) => Promise<Tab<Jobs>>;

async function wllamaField({ model, tokens, threads }: Plan, open: Open): Promise<Field> {
  const { spelled, text } = await referenceOf(model);
  const file = path.basename(await q8Gguf(model));
  const version = versionOf('@wllama/wllama');
  const contestants: Contestant[] = [];
  for (const [label, settings] of Object.entries(WLLAMA_SETTINGS)) {
    const tab = await open<WllamaJobs>('wllama');
    await tab.jobs.load(file, threads, settings);
    const name = `wllama ${version} Q8_0, ${label}`;
    contestants.push({
      name,
      tab,
      rate: () => tab.jobs.rate(spelled.prompt, tokens),
      kl: () => kept(model, `kl-${name}`, () => tab.jobs.kl(text, spelled)),
    });
  }
  return { contestants, notes: [] };
}

async function tryBuild({ model, threads }: Plan, build: string): Promise<{ kl: number; rate: number }> {
  const { prompt, text } = await referenceOf(model);
  await ensureBuild(model, build);
  console.error(`Trying transformers.js: ${describeBuild(build)}.`);
  return withTab(openTab<TransformersJobs>('transformers-js', model), async (jobs) => {
    await jobs.load(build, 'wasm', threads, PLAIN_RUNTIME);
    // Scoring comes first, and serves to warm up.
    const kl = await jobs.kl(text, build.includes('dynamic'));
    return { kl, rate: await jobs.rate(prompt, TRIAL_TOKENS) };
  });
}

async function transformersField(plan: Plan, open: Open): Promise<Field> {
  const { model, tokens, threads } = plan;
  const { prompt } = await referenceOf(model);
  const version = versionOf('@huggingface/transformers');
  const trials = [];
  for (const build of plan.builds) {
    trials.push({
      build,
      ...(await kept(model, `trial-${version}-${build}-${threads}`, () => tryBuild(plan, build))),
    });
  }
  const good = trials.filter(({ kl }) => kl <= MAX_KL);
  const fastest = Math.max(...good.map(({ rate }) => rate));
  const raced = good.filter(({ rate }) => rate >= RACED_SHARE * fastest);
  if (raced.length === 0) throw new Error(`No build has KL ≤ ${MAX_KL}, so even the fp32 exports are wrong.`);
  const contestants: Contestant[] = [];
  for (const { build, kl } of raced) {
    const tab = await open<TransformersJobs>('transformers-js');
    await tab.jobs.load(build, 'wasm', threads, PLAIN_RUNTIME);
    const name = `transformers.js ${version}, ${describeBuild(build)}`;
    contestants.push({ name, tab, rate: () => tab.jobs.rate(prompt, tokens), kl: async () => kl });
  }
  const notes = trials
    .filter((trial) => !raced.includes(trial))
    .map(
      ({ build, kl, rate }) =>
        `Not raced: ${describeBuild(build)}, with KL ${kl.toFixed(4)} and ${rate.toFixed(1)} tokens/s in a trial.`,
    );
  return { contestants, notes };
}

async function race(plan: Plan, peers: Peer[], open: Open): Promise<Comparison[]> {
  const { model, tokens, rounds } = plan;
  const { text } = await referenceOf(model);
  const tab = await open<OurJobs>('thinktwice');
  const device = await tab.jobs.load(model, 'wasm', 'q8');
  // The peers get as many threads as the page chooses for itself.
  const threads = Number(/(\d+) thread/.exec(device)?.[1]);
  if (!threads) throw new Error(`"${device}" does not tell the number of threads.`);
  const ours: Contestant = {
    name: 'thinktwice q8, surprisal and steering',
    tab,
    rate: (round) => tab.jobs.rate(ourDecode(round, tokens)),
    kl: () => tab.jobs.kl(text),
  };
  const fields: Field[] = [];
  for (const peer of peers)
    fields.push(await (peer === 'wllama' ? wllamaField : transformersField)({ ...plan, threads }, open));

  const all = [ours, ...fields.flatMap(({ contestants }) => contestants)];
  const rates = await alternate(Object.fromEntries(all.map(({ name, rate }) => [name, rate])), rounds);
  const entries = new Map<Contestant, Entry>();
  for (const each of all) {
    // Memory is read first, since scoring takes more.
    entries.set(each, {
      name: each.name,
      ...rates[each.name]!,
      peakBytes: each.tab.peakBytes(),
      kl: await each.kl(),
    });
  }
  return peers.map((peer, at) =>
    compare({
      work: `Decode in Chromium on wasm, against ${peer}`,
      unit: 'tokens/s',
      threads,
      target: TARGETS[peer],
      ours: entries.get(ours)!,
      peers: fields[at]!.contestants.map((each) => entries.get(each)!),
      notes: fields[at]!.notes,
    }),
  );
}

export async function againstWasmPeers(plan: Plan, peers: Peer[]): Promise<Comparison[]> {
  await ensureBrowserPeers();
  const tabs: Tab<unknown>[] = [];
  try {
    return await race(plan, peers, async <Jobs extends object>(worker: string) => {
      const tab = await openTab<Jobs>(worker, plan.model);
      tabs.push(tab);
      return tab;
    });
  } finally {
    for (const tab of tabs) await tab.close();
  }
}

const COMPANION_TARGET = 0.8;

export async function againstCompanion(plan: Plan): Promise<Comparison> {
  const { model, tokens, rounds } = plan;
  const { text } = await referenceOf(model);
  const kl = await companionKl(model);
  const tab = await openTab<OurJobs>('thinktwice', model);
  return withTab(Promise.resolve(tab), async (jobs) => {
    const device = await jobs.load(model, 'wasm', 'q8');
    return withCompanion(plan, async ({ name, rate, peakBytes }) => {
      const rates = await alternate(
        {
          tab: (round) => jobs.rate(ourDecode(round, tokens)),
          companion: (round) => rate(ourDecode(round, tokens)),
        },
        rounds,
      );
      return compare({
        work: 'Decode in Chromium on wasm, against the companion',
        unit: 'tokens/s',
        target: COMPANION_TARGET,
        ours: {
          name: `Chromium (${device})`,
          ...rates.tab,
          peakBytes: tab.peakBytes(),
          kl: await jobs.kl(text),
        },
        peers: [{ name, ...rates.companion, kl, peakBytes: peakBytes() }],
        notes: [],
      });
    });
  });
}
