import type { Command } from 'commander';

interface ListedCommand {
  name: string;
  job: string;
  load: () => Promise<{ register(program: Command): void }>;
}

/** In the order of the help. Only the command that is called gets loaded. */
export const COMMANDS: ListedCommand[] = [
  {
    name: 'serve',
    job: 'serve the playground on this machine, with models from the Hugging Face cache',
    load: () => import('./commands/serve.ts'),
  },
  {
    name: 'ask',
    job: 'put one question to a model, with one method',
    load: () => import('./commands/ask.ts'),
  },
  { name: 'data', job: 'show how a dataset is read', load: () => import('./commands/data.ts') },
  { name: 'grade', job: 'grade text made elsewhere', load: () => import('./commands/grade.ts') },
  {
    name: 'eval',
    job: 'run methods over a dataset, and compare them',
    load: () => import('./commands/eval.ts'),
  },
  {
    name: 'sweep',
    job: 'try a grid over --window and --tau, --layer and --alpha, or --think-max and --confidence',
    load: () => import('./commands/sweep.ts'),
  },
  {
    name: 'calibrate',
    job: 'find the τ that fires on a share of questions, and keep it as the default',
    load: () => import('./commands/calibrate.ts'),
  },
  {
    name: 'signals',
    job: "measure belief, a probe, p-true and agreement on a log's first answers, and compare them",
    load: () => import('./commands/signals.ts'),
  },
  {
    name: 'regrade',
    job: "grade a log's texts again, by today's rules and a judge if you like",
    load: () => import('./commands/regrade.ts'),
  },
  {
    name: 'report',
    job: 'make tables and figures from logs alone',
    load: () => import('./commands/report.ts'),
  },
  {
    name: 'cases',
    job: 'find the runs in logs where reflection broke, fixed or missed an answer',
    load: () => import('./commands/cases.ts'),
  },
  {
    name: 'pairs',
    job: "answer and reflect on each question, and store the pair's Δ at every layer",
    load: () => import('./commands/pairs.ts'),
  },
  {
    name: 'train',
    job: 'train a reflection trigger, or fine-tune a model',
    load: () => import('./commands/train.ts'),
  },
  {
    name: 'make-vector',
    job: "make a control vector from contrasting texts, or from the reflection in a log's thinking",
    load: () => import('./commands/make-vector.ts'),
  },
  {
    name: 'export-vector',
    job: "write a question's Δ, or a trigger's mean Δ, as a control vector",
    load: () => import('./commands/export-vector.ts'),
  },
  {
    name: 'retrace',
    job: 'have a teacher model write draft, critique and refined answer for each prompt',
    load: () => import('./commands/retrace.ts'),
  },
  {
    name: 'pack',
    job: 'write a model, with its adapter, protocol and calibration, as one GGUF file',
    load: () => import('./commands/pack.ts'),
  },
  { name: 'bench', job: 'time a model on this machine', load: () => import('./commands/bench.ts') },
  { name: 'doctor', job: 'tell what this machine can run', load: () => import('./commands/doctor.ts') },
  {
    name: 'check-hardware',
    job: 'check a GPU against the CPU and time it, with no network',
    load: () => import('./commands/check-hardware.ts'),
  },
];
