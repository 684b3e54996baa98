/** Times `report` on made-up logs of growing size: `npx tsx scripts/bench-report.ts [RUNS…]`. */
import { spawnSync } from 'node:child_process';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { formatBytes } from '../src/core/progress.ts';
import { seededRandom } from '../src/core/random.ts';
import type { Grade, Phase } from '../src/core/run.ts';
import { EVAL_LOG, type Header } from '../src/experiments/eval/format.ts';
import { methodsDesign } from '../src/experiments/eval/plans.ts';
import { storeOutcome } from '../src/experiments/eval/stored-outcome.ts';
import { defaultSettings } from '../src/experiments/settings.ts';
import { encodeHeader, encodeLine } from '../src/io/record-log.ts';

const PHASE_TOKENS = 100;
const random = seededRandom('bench-report');
const model = {
  name: 'made-up',
  revision: '0',
  architecture: 'llama',
  layers: 32,
  hiddenSize: 960,
  vocabSize: 49152,
  contextLength: 8192,
  parameters: 360e6,
  weights: 'q8',
  backend: 'cpu',
  device: '',
} as const;
const design = methodsDesign({ ...defaultSettings(model), tau: 0.7, halt: 'end' }, [
  'vanilla',
  'wait',
  'always',
  'utd',
]);

function phase(kind: Phase['kind']): Phase {
  const tokens = Array.from({ length: PHASE_TOKENS }, () => ({
    id: Math.floor(random() * model.vocabSize),
    text: ' word',
    surprisal: random(),
    entropy: random(),
    margin: random(),
  }));
  return { kind, text: ' word'.repeat(PHASE_TOKENS), tokens, end: 'stop' };
}

function grade(): Grade {
  const answer = Math.floor(random() * 2);
  return { answer, source: 'forced', correct: answer === 0, cutOff: false, looping: false };
}

function* madeUpLog(questions: number): Generator<Uint8Array> {
  const header: Header = {
    ...design,
    model,
    inputs: {},
    dataset: { name: 'made-up', questions, fingerprint: '0' },
  };
  yield encodeHeader(EVAL_LOG, header);
  for (let index = 0; index < questions; index++) {
    const question = {
      id: `q${index}`,
      kind: 'choice',
      question: 'word '.repeat(60),
      choices: ['a', 'b'],
      answer: 0,
    };
    yield encodeLine({ type: 'question', index, hash: '0', question });
    const [draft, critique, answer, initialGrade] = [
      phase('thought'),
      phase('critique'),
      phase('answer'),
      grade(),
    ];
    const fires = random() < 0.4;
    for (const { name } of design.arms) {
      const reflects = name !== 'vanilla' && (name !== 'utd' || fires);
      const outcome = storeOutcome({
        promptIds: draft.tokens.map(({ id }) => id),
        phases: !reflects ? [draft] : name === 'wait' ? [draft, answer] : [draft, critique, answer],
        firedAt: name === 'utd' && fires ? 20 : null,
        initialGrade,
        grade: reflects ? grade() : initialGrade,
      });
      yield encodeLine({ type: 'run', index, arm: name, outcome });
    }
  }
}

const PRINT_PEAK = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;
const main = path.join(import.meta.dirname, '../src/cli/main.ts');
const folder = await mkdtemp(path.join(tmpdir(), 'bench-report-'));
try {
  for (const runs of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [25_000, 100_000]) {
    const log = path.join(folder, 'log.jsonl');
    await writeFile(log, madeUpLog(Math.ceil(runs / design.arms.length)));
    const start = performance.now();
    const args = ['--import', 'tsx', '--import', PRINT_PEAK, main, 'report', log, '--figures', folder];
    const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const peak = formatBytes(1024 * Number(stderr.trim().split('\n').at(-1)));
    console.log(
      `${runs} runs, log of ${formatBytes((await stat(log)).size)}: ${seconds} s, ${peak} of memory`,
    );
  }
} finally {
  await rm(folder, { recursive: true });
}
