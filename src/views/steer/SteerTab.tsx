import './steer.css';
import type { ReactNode } from 'react';
import type { Run } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import { useModel } from '../../state/model.ts';
import { useQuestion } from '../../state/question.ts';
import { runWith, useRuns } from '../../state/runs.ts';
import { steersIfUnsure, useSettings } from '../../state/settings.ts';
import { type Feed, useFeed } from '../../state/sources.ts';
import {
  baselinesTask,
  followDials,
  openTrigger,
  rivalFeed,
  rivalTask,
  runSteer,
  steeredRuns,
  steerTask,
  stopSteer,
  useRival,
} from '../../state/steer.ts';
import { fileDrop } from '../controls/file-drop.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { HeatLegend } from '../runs/HeatLegend.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { AnswerCard } from './AnswerCard.tsx';
import { AnswerGrid } from './AnswerGrid.tsx';
import { Curves } from './Curves.tsx';
import { DeltaFacts } from './DeltaFacts.tsx';
import { CannotSteer } from './CannotSteer.tsx';
import { Dials } from './Dials.tsx';
import { FeedGap } from './FeedGap.tsx';
import { feedLabel, signed } from './feed-words.ts';
import type { Series } from './series.ts';
import { SteerRail } from './SteerRail.tsx';

function takeFile([file]: [File, ...File[]]): void {
  void openTrigger(file);
}

function recipeOf(settings: Settings, { run, finished }: Series): string {
  const added = `${signed(settings.alpha)} × Δ added at layer ${settings.layer}.`;
  if (!steersIfUnsure(settings)) return `Answers once, with ${added}`;
  if (typeof run?.firedAt === 'number')
    return `Unsure at token ${run.firedAt + 1}, so it answers again with ${added}`;
  return finished
    ? 'The draft never crossed τ, so it stands unsteered.'
    : `If unsure, answers again with ${added}`;
}

function Steering(): ReactNode {
  const settings = useSettings();
  const { runs, partial } = useRuns();
  const ready = useModel((model) => model.info !== undefined);
  const feed = useFeed();
  // Both decide what is shown below, without being read here.
  useRival();
  useQuestion();
  const second = rivalFeed();
  const [baselines, steering, rivalling] = [
    baselinesTask.useState(),
    steerTask.useState(),
    rivalTask.useState(),
  ];

  const vanilla = runWith(runs, 'baseline');
  const wait = runWith(runs, 'waits');
  const baseline = vanilla?.phases[0]?.text;
  const empty = <p>{ready ? 'Run to see this answer.' : 'This answer needs the model.'}</p>;
  const seriesOf = (label: string, colour: string, from: Feed, unfinished?: Run): Series => {
    const [known] = steeredRuns(runs, settings, from);
    const run = known ?? steeredRuns([unfinished], settings, from)[0];
    return { label, colour, feed: from, run, finished: known !== undefined };
  };
  const steered = [
    seriesOf('Steered', 'var(--accent)', feed, partial.steered),
    ...(second ? [seriesOf('Compared', 'var(--rival)', second, partial.rival)] : []),
  ];
  const plain = {
    label: 'Vanilla',
    colour: 'var(--ink-soft)',
    run: vanilla ?? partial.baseline,
    finished: !!vanilla,
  };
  return (
    <div className="page" {...fileDrop(takeFile)}>
      <div className="page-body">
        <QuestionComposer
          running={baselines.running || steering.running || rivalling.running}
          onRun={runSteer}
          onStop={stopSteer}
        />
        <FailureNotice failure={baselines.failure ?? steering.failure ?? rivalling.failure} />
        <Provenance>Slide α, and watch the steered answer change.</Provenance>
        <Dials />
        <div className={`answers ${second ? 'four' : ''}`}>
          <AnswerCard
            title="Vanilla"
            recipe="The model answers once."
            run={plain.run}
            finished={plain.finished}
            running={baselines.running}
            empty={empty}
          />
          <AnswerCard
            title="“Wait,”"
            recipe="After that answer, a second turn is forced to begin with doubt. "
            run={wait ?? partial.waits}
            awaiting="Waiting for the vanilla answer"
            finished={!!wait}
            running={baselines.running}
            {...{ empty, baseline }}
          />
          {steered.map((series, at) => (
            <AnswerCard
              key={series.label}
              highlight={series.colour}
              title={series.label}
              source={second || feed.source !== 'pair' ? feedLabel(series.feed!) : undefined}
              recipe={recipeOf(settings, series)}
              run={series.run}
              awaiting={
                series.feed!.origin === 'pair' ? 'Taking Δ from a plain and a reviewed answer' : undefined
              }
              finished={series.finished}
              running={(at === 0 ? steering : rivalling).running}
              empty={
                <FeedGap feed={series.feed!} onReady={followDials}>
                  {empty}
                </FeedGap>
              }
              baseline={baseline}
            />
          ))}
        </div>
        <HeatLegend />
        {(plain.run ?? steered[0]!.run) && (
          <div className="insights">
            <Curves series={[plain, ...steered]} window={settings.window} />
            <DeltaFacts series={steered} />
          </div>
        )}
        <AnswerGrid />
      </div>
      <SteerRail />
    </div>
  );
}

export default function SteerTab(): ReactNode {
  const model = useModel(({ info }) => info?.name);
  return model && prebuiltOf(model) ? <CannotSteer model={model} /> : <Steering />;
}
