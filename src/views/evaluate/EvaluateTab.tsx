import { memo, type ReactNode } from 'react';
import { openData } from '../../state/evaluate/data.ts';
import {
  importLogs,
  importTask,
  isLog,
  logsTask,
  refreshLogs,
  regradeTask,
  saveTask,
} from '../../state/evaluate/logs.ts';
import { changePlan, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { evaluateTask } from '../../state/evaluate/run.ts';
import { useWorkerRead } from '../../state/model.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Disclosure } from '../controls/elements.tsx';
import { Field, NumberField } from '../controls/fields.tsx';
import { fileDrop } from '../controls/files.tsx';
import { TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import SteeringSettings from '../steer/SteeringSettings.tsx';
import { DataPicker } from './DataPicker.tsx';
import { LogList } from './LogList.tsx';
import { PlanComposer } from './PlanComposer.tsx';
import { QuestionsDialog } from './QuestionsDialog.tsx';
import { Results } from './Results.tsx';
import '../runs/runs.css';
import './evaluate.css';
import './results.css';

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
        <TaskFailure task={regradeTask} />
        <TaskFailure task={importTask} />
        <TaskFailure task={logsTask} />
        <TaskFailure task={saveTask} />
        <Results />
      </div>
      <EvaluateRail />
      <DataPicker />
      <QuestionsDialog />
    </div>
  );
}
