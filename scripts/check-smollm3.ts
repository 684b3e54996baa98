/** Compares the real SmolLM3-3B with PyTorch at q8, and lets it think once. `--f32` adds the unrounded model. */
import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import { max, mean, sum } from 'd3-array';
import { printing } from '../src/cli/terminal.ts';
import { chatIn, type Message, type ThinkingMode } from '../src/core/chat.ts';
import type { Backend, Weights } from '../src/core/model-info.ts';
import { splitThinking } from '../src/core/thinking.ts';
import { openEngine } from '../src/lab/node-models.ts';
import { open } from '../src/library/index.ts';

const MODEL = 'HuggingFaceTB/SmolLM3-3B';
const MAX_KL = 0.005;
const MAX_F32_ERROR = 0.001;

/** As scripts/fixtures/smollm3_reference.py records it. */
interface Case {
  messages: Message[];
  thinking: ThinkingMode;
  steer?: { layer: number; from: number; scale: number };
  prompt: number[];
  reply: number[];
  /** The likeliest tokens after the prompt, and after each token of the reply. */
  top: { ids: number[][]; logps: number[][] };
}

/** One position: our whole distribution, and PyTorch's likeliest tokens. */
interface Row {
  ours: Float32Array;
  ids: number[];
  logps: number[];
}

const { cases } = JSON.parse(readFileSync('tests/fixtures/smollm3-3b-reference.json', 'utf8')) as {
  cases: Case[];
};
const { f32, backend } = new Command()
  .option('--f32', 'also check f32, which takes 13 GB of memory and of disk')
  .addOption(new Option('--backend <backend>').choices(['cpu', 'webgpu', 'cuda']))
  .parse()
  .opts<{ f32?: boolean; backend?: Backend }>();

function report(passes: boolean, finding: string): void {
  console.log(`${passes ? 'ok    ' : 'FAILED'} ${finding}`);
  if (!passes) process.exitCode = 1;
}

async function rowsAt(weights: Weights): Promise<Row[]> {
  const engine = await openEngine({ model: MODEL, weights, backend }, printing());
  const isSame = ({ messages, thinking, prompt }: Case): boolean =>
    chatIn(engine.chat, thinking).prompt(messages).join() === prompt.join();
  report(cases.every(isSame), `${weights} on ${engine.info.backend}: the prompts have transformers' ids`);
  const rows: Row[] = [];
  for (const { steer, prompt, reply, top } of cases) {
    const steering = steer && {
      layer: steer.layer,
      from: steer.from,
      vector: Float32Array.from({ length: engine.info.hiddenSize }, (_, i) => steer.scale * ((i % 3) - 1)),
    };
    const all = await engine.distributions(
      { ids: [...prompt, ...reply], steer: steering },
      prompt.length - 1,
    );
    rows.push(...all.map((ours, at) => ({ ours, ids: top.ids[at]!, logps: top.logps[at]! })));
  }
  await engine.dispose();
  return rows;
}

const massOf = (logps: number[]): number => sum(logps, (logp) => Math.exp(logp));
const klOf = (exact: ArrayLike<number>, rough: ArrayLike<number>): number =>
  sum(Array.from(exact, (logp, at) => Math.exp(logp) * (logp - rough[at]!)));

/** The tokens that were not recorded count as one. */
function klFromPyTorch({ ours, ids, logps }: Row): number {
  const withRest = (top: number[]): number[] => [...top, Math.log(Math.max(1e-6, 1 - massOf(top)))];
  return klOf(withRest(logps), withRest(ids.map((id) => ours[id]!)));
}

const q8 = await rowsAt('q8');
const kl = mean(q8, klFromPyTorch)!;
const covered = (100 * mean(q8, ({ logps }) => massOf(logps))!).toFixed(1);
report(
  kl <= MAX_KL,
  `q8: mean KL ${kl.toFixed(4)} from PyTorch at ${q8.length} positions, whose recorded tokens hold ${covered}%`,
);

if (f32) {
  const exact = await rowsAt('f32');
  const error = max(exact, ({ ours, ids, logps }) => max(ids, (id, at) => Math.abs(ours[id]! - logps[at]!)))!;
  report(error <= MAX_F32_ERROR, `f32: within ${error.toExponential(1)} nats of PyTorch, steered too`);
  const wholeKl = mean(exact, ({ ours }, at) => klOf(ours, q8[at]!.ours))!;
  report(wholeKl <= MAX_KL, `q8: mean KL ${wholeKl.toFixed(4)} from f32, over the whole vocabulary`);
}

const lab = await open({ model: MODEL, backend });
const run = await lab.ask('What is 7 + 5? Answer briefly.', {
  answer: 12,
  method: 'vanilla',
  thinking: 'on',
  temperature: 0,
  maxTokens: 400,
});
await lab.close();
const phase = run.phases.at(-1)!;
const { thought = '', answer } = splitThinking(phase);
report(
  thought.trim() !== '' && phase.thinking?.closed === true && run.grade?.correct === true,
  `it thought for ${phase.thinking?.tokens ?? 0} tokens, and answered ${JSON.stringify(answer.trim())}`,
);
