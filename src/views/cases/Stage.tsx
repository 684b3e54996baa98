import type { ReactNode } from 'react';
import { methodOf } from '../../methods/table.ts';
import { repeats } from '../../share/compare.ts';
import type { Scene } from '../../share/snapshot.ts';
import { deliberateTask } from '../../state/deliberate.ts';
import { useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { rerunTask } from '../../state/share/rerun.ts';
import { replay, wholeDraft } from '../../utd/replay.ts';
import { Deliberation } from '../deliberate/Deliberation.tsx';
import { DraftCard } from '../deliberate/DraftCard.tsx';
import { GradeBadges } from '../runs/GradeBadges.tsx';
import { HeatLegend } from '../runs/HeatLegend.tsx';
import { PhaseBody } from '../runs/PhaseBody.tsx';
import { PhaseHead } from '../runs/PhaseHead.tsx';
import { RunSource } from '../runs/RunSource.tsx';
import { SteeringStage } from './SteeringStage.tsx';

/** The phases of one run, side by side. */
function Phases({ scene }: { scene: Scene }): ReactNode {
  const { method } = scene.settings;
  const settings = useSettings();
  const finished = useRuns((state) =>
    state.runs.find((run) => repeats(run.settings, { ...settings, method })),
  );
  const run = useRuns((state) => finished ?? state.partial[method]);
  const running = rerunTask.useState((task) => task.running) && !finished;
  if (!run)
    return (
      <div className="placeholder">{running ? 'Reading the question…' : 'Run it to see this answer.'}</div>
    );

  const { phases, question } = run;
  const draft = methodOf({ method }).gated && finished ? wholeDraft(run) : undefined;
  const gated = draft && replay(draft, settings);
  const titles = {
    thought: phases.length > 1 ? 'First answer' : 'Answer',
    critique: 'Critique',
    answer:
      method === 'wait'
        ? 'Made to doubt it'
        : methodOf({ method }).steers
          ? 'Steered answer'
          : 'Second answer',
  };
  const card = (phase: (typeof phases)[number], at: number): ReactNode => {
    const last = at === phases.length - 1;
    const streaming = running && last;
    return (
      <section
        key={at}
        className={`card phase ${at > 0 ? 'second' : ''}`}
        aria-label={titles[phase.kind]}
        aria-busy={streaming}
      >
        <PhaseHead title={titles[phase.kind]} step={at + 1} tokens={phase.tokens.length} end={phase.end} />
        <PhaseBody
          {...{ phase, streaming }}
          signal={settings.signal}
          baseline={phase.kind === 'answer' ? phases[0]!.text : undefined}
        >
          <GradeBadges
            grade={last ? run.grade : at === 0 ? run.initialGrade : undefined}
            question={question}
          />
        </PhaseBody>
      </section>
    );
  };
  if (!gated) {
    return (
      <>
        <div className="stage-cards">{phases.map(card)}</div>
        <HeatLegend signal={settings.signal} />
      </>
    );
  }
  return (
    <>
      <DraftCard
        {...{ run, gated }}
        draft={{ phase: draft, ended: draft.end !== 'halted' }}
        streaming={false}
      />
      {gated.firedAt !== null &&
        (phases[1] ? card(phases[1], 1) : <div className="placeholder">Run it to see this answer.</div>)}
    </>
  );
}

/** Whether the runs on stage are the recording or a rerun. */
export function StageSource({ scene }: { scene: Scene }): ReactNode {
  const origin = useRuns((state) => state.origin);
  return (
    <span className="row">
      <RunSource model={origin?.model ?? scene.model!} recorded={origin?.recorded ?? true} />
    </span>
  );
}

/** A case's runs, laid out for its method. What comes after the first answer has the class "second". */
export function Stage({ scene }: { scene: Scene }): ReactNode {
  const deliberating = deliberateTask.useState((task) => task.running);
  const { method } = scene.settings;
  return (
    <div className="stage stack">
      {method === 'utd' ? (
        <Deliberation running={deliberating} />
      ) : method === 'steer' ? (
        <SteeringStage scene={scene} />
      ) : (
        <Phases scene={scene} />
      )}
    </div>
  );
}
