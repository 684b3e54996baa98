import { ArrowUpRight } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { finalPhaseOf, type Grade, type Phase, type Run } from '../../core/run.ts';
import type { Result } from '../../eval/study.ts';
import { methodOf } from '../../methods/table.ts';
import { readQuestion, waysToOpen } from '../../state/evaluate/inspect.ts';
import type { Inspection } from '../../state/evaluate/logs.ts';
import { runWith } from '../../state/runs.ts';
import { createTask } from '../../state/task.ts';
import { wholeDraft } from '../../utd/replay.ts';
import type { OpenLog } from '../../worker/jobs/logs.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { countTokens } from '../runs/format.ts';
import { AnswerKey, GradeBadges } from '../runs/grades.tsx';
import { RecordedSettings } from '../runs/heat.tsx';
import { PhaseText } from '../runs/phases.tsx';

const PHASE_NAMES: Record<Phase['kind'], string> = {
  thought: 'Draft',
  critique: 'Critique',
  answer: 'Answer',
};

interface Step {
  name: string;
  phase: Phase;
  grade?: Grade;
}

/** `asDraft` shows what the run had written before it thought twice. */
function stepsOf(run: Run, result: Result, asDraft: boolean, vanilla?: Run): Step[] {
  const phases = asDraft ? [wholeDraft(run)!] : run.phases;
  const steps = phases.map((phase, at): Step => {
    const vote = asDraft ? undefined : run.votes?.find((each) => each.phase === at);
    const isFinal = asDraft || phase === finalPhaseOf(run);
    // A run has an `initialText` where its first answer is not among its phases.
    const isFirstAnswer = at === 0 && phase.end !== 'halted' && run.initialText === undefined;
    if (vote)
      return {
        name: `Sample ${run.votes!.indexOf(vote) + 1}${isFinal && vote.group !== null ? ', which wins' : ''}`,
        phase,
        grade: vote.grade,
      };
    return {
      name: isFinal && run.steering ? 'Steered answer' : PHASE_NAMES[phase.kind],
      phase,
      grade: isFinal ? result.grade : isFirstAnswer ? result.initial : undefined,
    };
  });
  const { steers, gated } = methodOf(run.settings);
  const plain = steers && !gated && vanilla?.phases[0];
  return plain ? [{ name: 'Without steering', phase: plain, grade: vanilla.grade }, ...steps] : steps;
}

interface Props {
  log: OpenLog;
  inspection: Inspection;
  index: number;
  result: Result;
}

/** What the model wrote, read from the log. */
export function LoggedAnswer({ log, inspection: { arm, threshold }, index, result }: Props): ReactNode {
  const [task] = useState(createTask);
  const [byPlace, setByPlace] = useState<Map<number, Run>>();
  const { failure } = task.useState();
  const { offset } = result.place;
  const read = useEffectEvent(() =>
    task.start(async ({ signal }) => setByPlace(await readQuestion(log, index, signal))),
  );
  useEffect(() => {
    void read();
    return task.cancel;
  }, [task, offset]);
  const run = byPlace?.get(offset);
  if (!byPlace || !run)
    return (
      <div className="logged">
        {failure ? <FailureNotice failure={failure} /> : <p className="hint">Reading…</p>}
      </div>
    );

  const runs = [...byPlace.values()];
  const { question, settings } = run;
  const steps = stepsOf(run, result, arm === undefined && !result.fired, runWith(runs, 'baseline'));
  return (
    <div className={`logged stack ${question.kind === 'code' ? 'code' : ''}`}>
      {question.kind === 'code' && <p className="prose">{question.question.trim()}</p>}
      <AnswerKey question={question} />
      {steps.map(({ name, phase, grade }, at) => (
        <section key={at} className="field">
          <div className="row">
            <h3 className="eyebrow">{name}</h3>
            <span className="hint number">
              {countTokens(phase.tokens.length)}
              {{ stop: '', length: ', cut off', halted: ', halted', loop: ', stopped in a loop' }[phase.end]}
            </span>
            {steps.length > 1 && <GradeBadges {...{ grade, question }} />}
          </div>
          <RecordedSettings value={settings}>
            <PhaseText phase={phase} />
          </RecordedSettings>
          {grade?.detail && <p className="field-error">{grade.detail}</p>}
        </section>
      ))}
      <div className="row">
        {waysToOpen(runs, run, threshold).map(([tab, open]) => (
          <Button key={tab} small onClick={open}>
            Open in {tab[0]!.toUpperCase() + tab.slice(1)} <ArrowUpRight aria-hidden />
          </Button>
        ))}
      </div>
    </div>
  );
}
