/** A log of random grades and tokens, for timing what reads logs. */
import { seededRandom } from '../src/core/random.ts';
import type { Grade, Phase } from '../src/core/run.ts';
import { EVAL_LOG, type Header } from '../src/eval/format.ts';
import { methodsDesign } from '../src/eval/plans.ts';
import { storeOutcome } from '../src/eval/stored-outcome.ts';
import { defaultSettings } from '../src/methods/settings.ts';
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
export const design = methodsDesign({ ...defaultSettings(model), tau: 0.7, halt: 'end' }, [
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

export function* madeUpLog(questions: number): Generator<Uint8Array> {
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
