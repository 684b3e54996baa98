/** `npm run bench:peers`: thinktwice beside the programs that people would use instead. */
import { availableParallelism, cpus } from 'node:os';
import { Command, CommanderError } from 'commander';
import { listOf, oneOf, parseCount } from '../src/cli/flags.ts';
import { UserError } from '../src/core/errors.ts';
import { DEFAULT_MAX_TOKENS } from '../src/core/settings.ts';
import { MAX_THREADS } from '../src/gpu/runtimes/runtime.ts';
import { type Comparison, describeComparison, type Plan } from './comparison.ts';
import { dispatchesPerToken } from './dispatches.ts';
import { againstLlamaCpp, WORKS } from './llama-cpp.ts';
import { againstLlamaServer } from './llama-server.ts';
import { WASM_BUILDS } from './onnx-builds.ts';
import { againstPyTorch } from './pytorch.ts';
import { againstCompanion, againstWasmPeers, WASM_PEERS } from './wasm.ts';

const PEERS = ['llama.cpp', 'llama-server', 'companion', ...WASM_PEERS, 'pytorch', 'dispatches'] as const;
type Peer = (typeof PEERS)[number];

async function* comparisons(plan: Plan, only: Peer[]): AsyncIterable<Comparison> {
  if (only.includes('llama.cpp')) yield* againstLlamaCpp(plan);
  if (only.includes('llama-server')) yield await againstLlamaServer(plan);
  if (only.includes('companion')) yield await againstCompanion(plan);
  const inBrowser = WASM_PEERS.filter((peer) => only.includes(peer));
  if (inBrowser.length > 0) yield* await againstWasmPeers(plan, inBrowser);
  if (only.includes('pytorch')) yield* await againstPyTorch(plan);
  if (only.includes('dispatches')) yield* await dispatchesPerToken(plan);
}

async function main({ only, json, ...plan }: Plan & { only: Peer[]; json?: boolean }): Promise<void> {
  const evaluating = only.find((peer) => peer === 'pytorch' || peer === 'llama-server');
  if (evaluating && plan.dataset === undefined)
    throw new UserError(
      'bad-input',
      `The comparison with ${evaluating} needs --dataset. --only can leave it out.`,
    );
  const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`;
  const print = json ? console.error : console.log;
  print(`${plan.model} on ${machine}. Medians of ${plan.rounds} alternating runs.`);
  const found: Comparison[] = [];
  for await (const comparison of comparisons(plan, only)) {
    found.push(comparison);
    print(`\n${describeComparison(comparison)}`);
  }
  if (json) console.log(JSON.stringify({ machine, ...plan, comparisons: found }, null, 2));
}

try {
  await new Command('npm run bench:peers --')
    .option('--model <model>', 'a hub id', 'HuggingFaceTB/SmolLM2-135M-Instruct')
    .option('--only <peers>', 'a comma list', listOf(oneOf(PEERS)), [...PEERS])
    .option('--rounds <n>', 'timed runs of each contestant, after one to warm up', parseCount, 5)
    .option('--tokens <n>', 'timed steps of a decoding run', parseCount, 64)
    .option('--threads <n>', 'outside the browser', parseCount, Math.min(availableParallelism(), MAX_THREADS))
    .option(
      '--works <names>',
      'to race against llama.cpp',
      listOf(oneOf(Object.keys(WORKS))),
      Object.keys(WORKS),
    )
    .option('--dataset <file>', 'multiple-choice questions, for the races of eval')
    .option('--limit <n>', 'questions, for those', parseCount, 32)
    .option('--max-tokens <n>', 'per answer, for those', parseCount, DEFAULT_MAX_TOKENS)
    .option(
      '--batch <sizes>',
      "PyTorch's, or llama-server's slots, of which the fastest counts",
      listOf(parseCount),
      [32],
    )
    .option(
      '--builds <names>',
      'ONNX builds to try, for transformers.js',
      listOf(oneOf(WASM_BUILDS)),
      WASM_BUILDS,
    )
    .option('--weights <precision>', 'ours, for those: q8 or f32', oneOf(['q8', 'f32']), 'q8')
    .option('--json', 'print JSON, and the tables to standard error')
    .exitOverride()
    .action(main)
    .parseAsync();
} catch (error) {
  if (error instanceof UserError) console.error(`error: ${error.message}`);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
