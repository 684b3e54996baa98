import { Grid3x3, type LucideIcon, Scale, Spline } from 'lucide-react';
import { memo, type ReactNode, useMemo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Plan } from '../../eval/format.ts';
import { modelName } from '../../report/caption.ts';
import { openData } from '../../state/evaluate/data.ts';
import {
  fetchRecorded,
  importLogs,
  importTask,
  isLog,
  logsTask,
  RECORDED_LOG,
  refreshLogs,
  regradeTask,
  saveTask,
  useLogs,
  useRecorded,
} from '../../state/evaluate/logs.ts';
import { changePlan, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { evaluateTask, useEvaluation } from '../../state/evaluate/run.ts';
import { useWorkerRead } from '../../state/model.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Badge, Disclosure } from '../controls/elements.tsx';
import { Field, NumberField } from '../controls/fields.tsx';
import { fileDrop } from '../controls/files.tsx';
import { Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import SteeringSettings from '../steer/SteeringSettings.tsx';
import { DataPicker } from './DataPicker.tsx';
import { LogList } from './LogList.tsx';
import { PlanComposer } from './PlanComposer.tsx';
import { QuestionsDialog } from './QuestionsDialog.tsx';
import { ReportView } from './ReportView.tsx';
import '../runs/runs.css';
import './evaluate.css';
import './results.css';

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

const Results = memo(function Results(): ReactNode {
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

const EvaluateRail = memo(function EvaluateRail(): ReactNode {
  const plan = usePlan();
  const seed = useSettings((settings) => settings.seed);
  return (
    <aside className="rail" aria-label="Logs and settings">
      <ThinkingSwitch />
      <h2 className="eyebrow">Logs in this browser</h2>
      <LogList />
      <h2 className="eyebrow next-run">The next run</h2>
      <div className="rail-more">
        {plan.type !== 'steering' && (
          <Disclosure title="When to think twice">
            <GateSettings />
          </Disclosure>
        )}
        {planUses(plan, 'steers') && (
          <Disclosure title="Steering">
            <SteeringSettings withDials={plan.type === 'methods'} />
            <p className="hint">Positions are those of the Steer tab.</p>
          </Disclosure>
        )}
        <GenerationSettings />
        <PromptEditor first="critique" />
        <Disclosure title="Sample and label">
          <NumberField
            label="Sample seed"
            hint="Picks the questions. With one seed, a larger sample holds every smaller one."
            whole
            min={0}
            max={2 ** 31 - 1}
            value={seed}
            onChange={(value) => changeSettings({ seed: value })}
          />
          <Field label="Label" hint="Names the log beside others, such as “in-domain”.">
            {(attributes) => (
              <input
                className="input"
                maxLength={60}
                value={plan.label}
                onChange={({ target }) => changePlan({ label: target.value })}
                {...attributes}
              />
            )}
          </Field>
        </Disclosure>
      </div>
    </aside>
  );
});

async function takeFiles(files: [File, ...File[]]): Promise<void> {
  await ((await isLog(files[0])) ? importLogs(files) : openData(files[0]));
}

export default function EvaluateTab(): ReactNode {
  useWorkerRead(refreshLogs);
  return (
    <div className="page evaluate" {...fileDrop(takeFiles)}>
      <div className="page-body">
        <PlanComposer />
        <TaskProgress task={evaluateTask} label="Evaluating" />
        <TaskProgress task={importTask} label="Reading logs" />
        <TaskProgress task={regradeTask} label="Regrading" />
        <TaskFailure task={evaluateTask} />
        <TaskFailure task={regradeTask} closable />
        <TaskFailure task={importTask} closable />
        <TaskFailure task={logsTask} />
        <TaskFailure task={saveTask} closable />
        <Results />
      </div>
      <EvaluateRail />
      <DataPicker />
      <QuestionsDialog />
    </div>
  );
}
