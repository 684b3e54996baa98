import { type ReactNode, useState } from 'react';
import { finalPhaseOf, type Run } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { methodOf } from '../../methods/table.ts';
import { repeats } from '../../share/compare.ts';
import type { Scene } from '../../share/snapshot.ts';
import { isSteeringCase, mainRun } from '../../state/cases/talk.ts';
import { isDeliberation } from '../../state/deliberate.ts';
import { choose, useDocument, useTask } from '../../state/document/store.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { haltingPoint, replay, wholeDraft } from '../../utd/replay.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { Deliberation } from '../deliberate/Deliberation.tsx';
import { DraftCard } from '../deliberate/DraftCard.tsx';
import { VoteCards } from '../deliberate/Votes.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { HeatLegend, RecordedSettings } from '../runs/heat.tsx';
import { PhaseBody, PhaseHead } from '../runs/phases.tsx';
import { RunSource } from '../runs/Provenance.tsx';
import { Replies } from '../runs/Replies.tsx';
import { SteeringStage } from './SteeringStage.tsx';

function titleOf({ phases, settings }: Run, at: number): string {
  const { waits, steers, votes, gated } = methodOf(settings);
  const { kind } = phases[at]!;
  if (votes && (at > 0 || !gated)) return `Sample ${gated ? at : at + 1}`;
  if (kind === 'critique') return 'Critique';
  if (at === 0) return phases.length > 1 ? 'First answer' : 'Answer';
  if (phases.filter((phase) => phase.kind !== 'critique').length > 2) return `Turn ${at + 1}`;
  return waits ? 'Made to doubt it' : steers ? 'Steered answer' : 'Second answer';
}

interface PhasesProps {
  run: Run;
  /** The settings by which a draft is replayed. */
  settings: Settings;
  onTau: (tau: number) => void;
  finished: boolean;
  running: boolean;
}

/** The phases of one run, side by side. */
function Phases({ run, settings, onTau, finished, running }: PhasesProps): ReactNode {
  const { phases, question } = run;
  const { gated: isGated, drafts, waits, reviews } = methodOf(run.settings);
  // A plug-in's first turn need not be the answer that its run is compared with.
  const initialGrade = drafts || waits || reviews ? run.initialGrade : undefined;
  const cards = phases.map((phase, at) => {
    const isLast = at === phases.length - 1;
    const streaming = running && isLast;
    const title = titleOf(run, at);
    return (
      <section
        key={at}
        className={`card phase ${at > 0 ? 'second' : ''}`}
        aria-label={title}
        aria-busy={streaming}
      >
        <PhaseHead
          title={title}
          step={at + 1}
          tokens={phase.tokens.length}
          end={isLast && !finished && !running ? 'unfinished' : phase.end}
        />
        <PhaseBody
          {...{ phase, streaming }}
          baseline={phase.kind === 'answer' ? phases[0] : undefined}
          unfinished={!finished && isLast}
        >
          <GradeBadges
            grade={phase === finalPhaseOf(run) ? run.grade : at === 0 ? initialGrade : undefined}
            question={question}
          />
        </PhaseBody>
      </section>
    );
  });
  if (methodOf(run.settings).votes && !isGated) return <VoteCards run={run} streaming={running} />;
  const draft = isGated && finished && wholeDraft(run);
  if (!draft) {
    return (
      <>
        <div className="stage-cards">{cards}</div>
        {phases[0]?.belief && (
          <div className={`card belief-card ${phases.length > 1 ? 'second' : ''}`}>
            <BeliefChart
              run={run}
              stages={phases.map((phase, at) => ({ title: titleOf(run, at), phase }))}
              subject="the whole run"
              unfinished={!finished}
            />
          </div>
        )}
        <HeatLegend />
      </>
    );
  }
  const gated = replay(draft, settings);
  // A plug-in's second thought may read the draft, so it holds only for the recorded halting point.
  const isRecorded =
    phases.length > 1 && (!settings.plugins || haltingPoint(gated) === phases[0]!.tokens.length);
  const gap = settings.plugins ? 'Nothing was recorded for this τ.' : 'Run it to see this answer.';
  return (
    <>
      <DraftCard
        {...{ run, gated, onTau }}
        draft={{ phase: draft, ended: draft.end !== 'halted' }}
        window={settings.window}
        tau={settings.tau ?? 0}
        streaming={false}
      />
      {gated.firedAt !== null && (isRecorded ? cards.slice(1) : <div className="placeholder">{gap}</div>)}
    </>
  );
}

/** The recorded run, or its rerun, under the page's settings. */
function RerunnablePhases({ method }: { method: string }): ReactNode {
  const settings = useSettings();
  const { file } = useDelta();
  const finished = useDocument(({ runs }) =>
    runs.find((run) => repeats(run, { settings: { ...settings, method }, file })),
  );
  const run = useDocument(({ partial }) => finished ?? partial.case);
  const running = useTask('rerun').useState((task) => task.running) && !finished;
  if (!run)
    return (
      <div className="placeholder">{running ? 'Reading the question…' : 'Run it to see this answer.'}</div>
    );
  return (
    <Replies replies={run.phases.map((_, index) => ({ title: `“${titleOf(run, index)}”`, run, index }))}>
      <Phases {...{ run, settings, running }} finished={!!finished} onTau={(tau) => choose({ tau })} />
    </Replies>
  );
}

/** A plug-in's run keeps to its own settings, since the page's can't name the plug-in's method or signal. */
function PluginPhases({ scene }: { scene: Scene }): ReactNode {
  const { settings } = scene;
  const [moved, setMoved] = useState<{ from: Settings; tau: number }>();
  const run = mainRun(scene);
  return (
    <RecordedSettings value={settings}>
      <Phases
        run={run}
        settings={moved?.from === settings ? { ...settings, tau: moved.tau } : settings}
        onTau={(tau) => setMoved({ from: settings, tau })}
        finished
        running={false}
      />
    </RecordedSettings>
  );
}

/** Whether the runs on stage are the recording or a rerun. */
export function StageSource({ scene }: { scene: Scene }): ReactNode {
  const origin = useDocument((document) => (scene.settings.plugins ? undefined : document.origin));
  return (
    <span className="row">
      <RunSource model={origin?.model ?? scene.model!} recorded={origin?.recorded ?? true} />
    </span>
  );
}

/** A case's runs, laid out for its method. What comes after the first answer has the class "second". */
export function Stage({ scene }: { scene: Scene }): ReactNode {
  const deliberating = useTask('deliberate').useState((task) => task.running);
  const { settings } = scene;
  return (
    <div className="stage stack">
      {settings.plugins ? (
        <PluginPhases scene={scene} />
      ) : isDeliberation(settings) ? (
        <Deliberation running={deliberating} />
      ) : isSteeringCase(settings) ? (
        <SteeringStage scene={scene} />
      ) : (
        <RerunnablePhases method={settings.method} />
      )}
    </div>
  );
}
