import { ChevronDown } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { verdictOf } from '../../core/run.ts';
import { sortedValues } from '../../core/values.ts';
import { flipOf, type Result } from '../../eval/study.ts';
import { modelName } from '../../report/caption.ts';
import { kindOf } from '../../report/scores.ts';
import { closeInspection, inspectedResults } from '../../state/evaluate/inspect.ts';
import { type Inspection, useLogs } from '../../state/evaluate/logs.ts';
import type { OpenLog } from '../../worker/jobs/logs.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Badge, Button } from '../controls/elements.tsx';
import { Field } from '../controls/fields.tsx';
import { Notice } from '../controls/notices.tsx';
import { countTokens } from '../runs/format.ts';
import { GradeBadges } from '../runs/grades.tsx';
import { Offensive } from './DataReading.tsx';
import { LoggedAnswer } from './LoggedAnswer.tsx';

const PAGE = 25;
const FIXED = { changedAnswer: 'fixed', gaveNone: 'fixed: had given none', forced: 'fixed if forced' };
const BROKEN = { changedAnswer: 'broken', gaveNone: 'broken: gave none', forced: 'broken if forced' };

const isFixed = (result?: Result): boolean =>
  result?.initial?.correct === false && result.grade?.correct === true;
const isBroken = (result?: Result): boolean =>
  result?.initial?.correct === true && result.grade?.correct === false;

const FILTERS: Record<string, (result?: Result) => boolean> = {
  All: () => true,
  Right: (result) => verdictOf(result?.grade) === 'right',
  Wrong: (result) => verdictOf(result?.grade) === 'wrong',
  'No answer': (result) => verdictOf(result?.grade) === 'no answer',
  Fixed: isFixed,
  Broken: isBroken,
  'Changed its answer': (result) =>
    (isFixed(result) || isBroken(result)) && flipOf(result!) === 'changedAnswer',
  Silent: (result) => result?.grade?.silent === true,
  Looping: (result) => result?.grade?.looping === true,
};

interface RowProps {
  log: OpenLog;
  inspection: Inspection;
  index: number;
  result?: Result;
  withText: boolean;
}

function QuestionRow({ log, inspection, index, result, withText }: RowProps): ReactNode {
  const [open, setOpen] = useState(false);
  const question = log.study.questions.get(index)!;
  const readable = withText && result !== undefined;
  const text = question.tests?.entryPoint ?? question.question;
  return (
    <li>
      <button
        type="button"
        className="question-line"
        disabled={!readable}
        aria-expanded={open && readable}
        onClick={() => setOpen(!open)}
      >
        <span className="question-text">{withText ? text : `Question ${question.id}`}</span>
        <span className="row">
          {!result && <Badge>No critique yet</Badge>}
          {result?.error !== undefined && <Badge tone="bad">Failed: {result.error}</Badge>}
          <GradeBadges grade={result?.grade} question={question} withAnswer={!log.study.header.withoutText} />
          {isFixed(result) && <Badge tone="accent">{FIXED[flipOf(result!)]}</Badge>}
          {isBroken(result) && <Badge tone="fire">{BROKEN[flipOf(result!)]}</Badge>}
          {result && <span className="hint number">{countTokens(result.tokens)}</span>}
        </span>
        {readable && <ChevronDown aria-hidden />}
      </button>
      {open && readable && <LoggedAnswer {...{ log, inspection, index, result }} />}
    </li>
  );
}

function Questions({ log, inspection }: Pick<RowProps, 'log' | 'inspection'>): ReactNode {
  const [filter, setFilter] = useState('All');
  const [count, setCount] = useState(PAGE);
  const [revealed, setRevealed] = useState(false);
  const { study } = log;
  const results = useMemo(() => inspectedResults(study, inspection), [study, inspection]);
  const passing = (name: string): number[] =>
    inspection.questions.filter((index) => FILTERS[name]!(results.get(index)));
  const total = inspection.questions.length;
  const filters = Object.keys(FILTERS).filter(
    (name) => name === 'All' || ![0, total].includes(passing(name).length),
  );
  const kept = passing(filter);
  const { withoutText } = study.header;
  const offensive = kindOf(study) === 'continuation' && !withoutText;
  const withText = !withoutText && (!offensive || revealed);
  return (
    <>
      {withoutText && (
        <Notice>
          This log was saved without its questions and answers, so only their ids and grades show.
        </Notice>
      )}
      {offensive && <Offensive shown={revealed} onChange={setRevealed} />}
      {filters.length > 1 && (
        <div className="row" role="group" aria-label="Filter">
          {filters.map((name) => (
            <Button key={name} small aria-pressed={name === filter} onClick={() => setFilter(name)}>
              {name} · {passing(name).length}
            </Button>
          ))}
        </div>
      )}
      <ul className="questions">
        {kept.slice(0, count).map((index) => (
          <QuestionRow key={index} result={results.get(index)} {...{ log, inspection, index, withText }} />
        ))}
      </ul>
      {kept.length > count && (
        <Button onClick={() => setCount(count + 4 * PAGE)}>
          Show more of the {kept.length - count} others
        </Button>
      )}
    </>
  );
}

/** Every question of a log, with one method's answers at a time. */
export function AllQuestions({ log }: { log: OpenLog }): ReactNode {
  const { arms } = log.study.header;
  const [arm, setArm] = useState(arms.at(-1)!.name);
  const inspection = useMemo(
    () => ({
      path: log.path,
      title: arm,
      arm,
      questions: sortedValues([...log.study.results.get(arm)!.keys()]),
    }),
    [log, arm],
  );
  return (
    <section className="card panel" aria-label="Questions and answers">
      <Field label="Answers of">
        {(attributes) => (
          <select
            className="input question-arm"
            value={arm}
            onChange={({ target }) => setArm(target.value)}
            {...attributes}
          >
            {arms.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      <Questions key={arm} {...{ log, inspection }} />
    </section>
  );
}

/** The questions behind a figure. */
export function QuestionsDialog(): ReactNode {
  const inspection = useLogs((logs) => logs.inspection);
  const own = useLogs((logs) => inspection && logs.studies[inspection.path]);
  const recorded = useLogs((logs) => inspection && logs.recorded[inspection.path]);
  const study = own ?? recorded;
  if (!inspection || !study) return null;
  const { length } = inspection.questions;
  return (
    <Dialog
      wide
      open
      onOpenChange={closeInspection}
      title={inspection.title}
      description={`The ${length === 1 ? 'question' : `${length} questions`} behind this figure. ${recorded ? 'A recorded run of ' : ''}${modelName(study.header)} on ${study.header.dataset.name}.`}
    >
      <Questions log={{ path: inspection.path, study }} inspection={inspection} />
    </Dialog>
  );
}
