/** A whole `eval` beside the same experiment in PyTorch. Each side is timed from its start to its exit. */
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { median, sum } from 'd3-array';
import { alternate } from '../src/benchmark/measure.ts';
import { ensurePython } from '../src/training/python.ts';
import { UserError } from '../src/core/errors.ts';
import type { Question } from '../src/core/question.ts';
import type { Header } from '../src/eval/format.ts';
import { starterTriggerPath } from '../src/steering/trigger/starters.ts';
import { folderOf, ROOT } from './cache.ts';
import { runEval, WARM_UP } from './companion.ts';
import { compare, type Comparison, type Plan } from './comparison.ts';
import { type Finished, run } from './processes.ts';
import { companionKl, referenceOf } from './reference.ts';
import { describeWork, METHOD_NAMES, type Replies, type Reply, type Work } from './same-work.ts';
import { PYTHON_FOLDER } from './setup.ts';

const TARGET = 2;

interface OurRun extends Finished, Work {
  header: Header;
  questions: Question[];
}

interface TheirRun extends Finished, Work {
  version: string;
  /** Without imports and loading. */
  workSeconds: number;
}

async function runOurs(plan: Plan): Promise<OurRun> {
  // The PyTorch side reads its answers out, and so must ours, to do the same work.
  const flags = ['--options', 'hidden', '--grading', 'forced', '--method', METHOD_NAMES.join()];
  const { header, records, ...finished } = await runEval(plan, flags);
  const questions: Question[] = [];
  const replies: Replies = { vanilla: [], wait: [], steer: [] };
  let charged = 0;
  for (const record of records) {
    if (record.type === 'question') questions[record.index] = record.question;
    if (record.type !== 'run') continue;
    const { promptIds, phases, grade, steering } = record.outcome;
    const { method } = header.arms.find(({ name }) => name === record.arm)!;
    replies[method as keyof Replies][record.index] = {
      prompt: promptIds,
      tokens: phases.at(-1)!.tokens.id,
      answer: grade?.answer ?? null,
    };
    charged += steering?.chargedTokens ?? 0;
  }
  if (questions.some(({ kind }) => kind !== 'choice')) {
    throw new UserError('bad-input', 'The PyTorch experiment needs multiple-choice questions.');
  }
  // A pair is charged its first answer too.
  const reflectionTokens = charged && charged - sum(replies.vanilla, ({ tokens }) => tokens.length);
  return { ...finished, header, questions, replies, reflectionTokens };
}

/** Repeats the run that we last made. */
async function runTheirs(
  { model, threads }: Plan,
  { header, questions }: OurRun,
  batch: number,
): Promise<TheirRun> {
  const file = path.join(folderOf(model), 'pytorch-job.json');
  const starter = starterTriggerPath(model);
  const trigger = starter && path.join(ROOT, 'public', starter);
  const { nextTurn } = await referenceOf(model);
  const { settings } = header;
  writeFileSync(file, JSON.stringify({ model, threads, batch, settings, questions, nextTurn, trigger }));
  const finished = await run([await ensurePython(), path.join(PYTHON_FOLDER, 'experiment.py'), file]);
  const { version, seconds, replies } = JSON.parse(finished.stdout) as {
    version: string;
    seconds: number;
    replies: Replies & { reflect: Reply[] };
  };
  const reflectionTokens = sum(replies.reflect, ({ tokens }) => tokens.length);
  return { ...finished, version, workSeconds: seconds, replies, reflectionTokens };
}

export async function againstPyTorch(plan: Plan): Promise<Comparison[]> {
  const { model, threads, rounds, batch, maxTokens, weights } = plan;
  const kl = weights === 'q8' ? await companionKl(model) : undefined;
  const ourRuns: OurRun[] = [];
  const theirRuns = new Map(batch.map((size) => [size, [] as TheirRun[]]));

  async function timed<Run extends Finished>(
    name: string,
    runs: Run[],
    running: Promise<Run>,
  ): Promise<number> {
    const finished = await running;
    console.error(
      `${name}, ${runs.length ? `round ${runs.length}` : 'warming up'}: ${finished.seconds.toFixed(1)} s`,
    );
    runs.push(finished);
    return finished.seconds;
  }

  const contestants: Record<string, (round: number) => Promise<number>> = {
    ours: (round) => timed('thinktwice', ourRuns, runOurs(round === 0 ? { ...plan, ...WARM_UP } : plan)),
  };
  const nameOf = (size: number): string => `batches of ${size}`;
  for (const [size, runs] of theirRuns) {
    contestants[nameOf(size)] = () =>
      timed(`PyTorch, ${nameOf(size)}`, runs, runTheirs(plan, ourRuns.at(-1)!, size));
  }
  const times = await alternate(contestants, rounds);

  const peakOf = (runs: Finished[]): number => Math.max(...runs.slice(1).map(({ peakBytes }) => peakBytes));
  const [best, bestRuns] = [...theirRuns].toSorted(
    ([a], [b]) => times[nameOf(a)]!.median - times[nameOf(b)]!.median,
  )[0]!;
  const working = median(bestRuns.slice(1), ({ workSeconds }) => workSeconds)!;
  const ours = ourRuns.at(-1)!;
  return [
    compare({
      work: `eval of ${ours.questions.length} questions with ${METHOD_NAMES.join()}, against PyTorch`,
      unit: 'seconds',
      threads,
      target: TARGET,
      ours: { name: `thinktwice ${weights}`, ...times.ours!, kl, peakBytes: peakOf(ourRuns) },
      peers: [...theirRuns].map(([size, runs]) => ({
        name: `PyTorch ${runs[0]!.version} f32, ${nameOf(size)}`,
        ...times[nameOf(size)]!,
        peakBytes: peakOf(runs),
      })),
      notes: [
        `Up to ${maxTokens} tokens per answer; Δ from the ${ours.header.settings.source}.`,
        ...describeWork(ours, bestRuns.at(-1)!),
        `Without its imports and loading, PyTorch takes ${working.toFixed(1)} s with ${nameOf(best)}: ${(working / times.ours!.median).toFixed(2)}× our whole time.`,
      ],
    }),
  ];
}
