import { Grid3x3, type LucideIcon, Scale, Spline } from 'lucide-react';
import { memo, type ReactNode, useMemo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Plan } from '../../eval/format.ts';
import { modelName } from '../../report/caption.ts';
import {
  fetchRecorded,
  importTask,
  logsTask,
  RECORDED_LOG,
  useLogs,
  useRecorded,
} from '../../state/evaluate/logs.ts';
import { changePlan, usePlan } from '../../state/evaluate/plan.ts';
import { evaluateTask, useEvaluation } from '../../state/evaluate/run.ts';
import { useWorkerRead } from '../../state/model.ts';
import { Badge } from '../controls/elements.tsx';
import { Notice } from '../controls/notices.tsx';
import { ReportView } from './ReportView.tsx';

const EXPERIMENTS: [type: Plan['type'], Icon: LucideIcon, question: string, answer: string][] = [
  [
    'methods',
    Scale,
    'Does thinking twice help?',
    'Every method answers the same questions. See what each one fixes and breaks, what it costs, and whether the difference is more than noise.',
  ],
  [
    'thresholds',
    Spline,
    'When is it worth the tokens?',
    'Each question gets one draft and one critique. Then slide w and τ from never to always, beside a control that fires at random.',
  ],
  [
    'steering',
    Grid3x3,
    'Where, and how hard, to steer?',
    'A grid of layers and strengths, beside “Wait,” and the controls. Each cell opens its answers.',
  ],
];

/** Shown until there are results, to say what each kind of experiment tells. */
function Welcome(): ReactNode {
  const chosen = usePlan((plan) => plan.type);
  return (
    <div className="welcome">
      {EXPERIMENTS.map(([type, Icon, question, answer]) => (
        <button
          key={type}
          type="button"
          className="card"
          aria-pressed={type === chosen}
          onClick={() => changePlan({ type })}
        >
          <Icon aria-hidden />
          <strong>{question}</strong>
          <span>{answer}</span>
        </button>
      ))}
    </div>
  );
}

/** The log that ships with the app. `fallback` stands until it is read, and if it can't be. */
function RecordedRun({ fallback }: { fallback: ReactNode }): ReactNode {
  const { study } = useRecorded();
  useWorkerRead(fetchRecorded);
  const studies = useMemo(() => study && [study], [study]);
  if (!study || !studies) return fallback;
  const { header } = study;
  return (
    <section className="stack recorded" aria-label="Recorded run">
      <ReportView studies={studies} paths={[RECORDED_LOG]} badge={<Badge tone="fire">Recorded run</Badge>}>
        <Notice>
          <strong>This run ships with the app:</strong> {modelName(header)} on {header.dataset.questions}{' '}
          questions of {header.dataset.name}, saved without their text. Each grade is the answer that a reply
          states. These questions had been run before, and the intervals are not widened for that. A model
          this small tests none of the papers’ claims about 8B models. Your own results take its place: run an
          experiment, or drop a file of questions or a log anywhere on this page.
        </Notice>
      </ReportView>
    </section>
  );
}

function NoLog(): ReactNode {
  const awaited = useLogs(({ shown }) => shown.length > 0);
  const reading = logsTask.useState((task) => task.running);
  const importing = importTask.useState((task) => task.running);
  const evaluating = evaluateTask.useState((task) => task.running);
  if (awaited && reading) return <p className="placeholder">Reading the log…</p>;
  const empty = (
    <div className="placeholder">
      <p>Results fill in here as they arrive. Drop a file of questions, or a log, anywhere on this page.</p>
    </div>
  );
  return (
    <>
      <Welcome />
      {/* Below the progress of the user's own work, recorded figures would pass for its results. */}
      {awaited || importing || evaluating ? empty : <RecordedRun fallback={empty} />}
    </>
  );
}

export const Results = memo(function Results(): ReactNode {
  const paths = useLogs(useShallow(({ shown, studies }) => shown.filter((path) => studies[path])));
  const studies = useLogs(useShallow(({ shown, studies }) => shown.flatMap((path) => studies[path] ?? [])));
  const focus = useLogs((logs) => logs.focus);
  const notes = useLogs((logs) => logs.notes);
  const live = useEvaluation(({ path }) => path !== undefined && paths.includes(path));
  if (studies.length === 0) return <NoLog />;
  return (
    <ReportView {...{ studies, paths, focus }} badge={live && <Badge tone="good">Filling in</Badge>}>
      {notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </ReportView>
  );
});
