import type { ReactNode } from 'react';
import { describeLayers } from '../../core/layers.ts';
import type { Run } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { sortedValues } from '../../core/values.ts';
import { prebuiltOf, withoutFloat16 } from '../../models/model-id.ts';
import { useDocument, useRunner } from '../../state/document/store.ts';
import { chooseModel, useModel } from '../../state/model.ts';
import { runWith } from '../../state/runs.ts';
import { MOST_ALPHA, steersIfUnsure, useSettings } from '../../state/settings.ts';
import { type DeltaSpec, useDelta, useDeltas } from '../../state/sources.ts';
import { followDials, runSteer, steeredRuns, stopSteer, turnDials } from '../../state/steer.ts';
import { openDialog } from '../../state/view.ts';
import { carriesOn } from '../../steering/after-halt.ts';
import { Button } from '../controls/elements.tsx';
import { Slider } from '../controls/fields.tsx';
import { FailureNotice, Notice } from '../controls/notices.tsx';
import { markOf } from '../runs/grades.tsx';
import { HeatLegend } from '../runs/heat.tsx';
import { Provenance } from '../runs/Provenance.tsx';
import { QuestionComposer } from '../runs/QuestionComposer.tsx';
import { Replies } from '../runs/Replies.tsx';
import { AnswerCard } from './AnswerCard.tsx';
import { AnswerGrid } from './AnswerGrid.tsx';
import { DeltaEffect } from './DeltaEffect.tsx';
import { Curves, DeltaFacts, type Series } from './insights.tsx';
import { deltaLabel, signed } from './labels.ts';
import { MissingDelta } from './MissingDelta.tsx';
import { SteerRail } from './SteerRail.tsx';
import './steer.css';

/** The end of α's track, unless a typed α lies beyond it. */
const TRACK_ALPHA = 5;

/** Where along α there are answers already, and whether they were right. */
function AlphaMarks({ runs, end }: { runs: Run[]; end: number }): ReactNode {
  return (
    <div className="alpha-marks" aria-hidden>
      {runs.map(({ settings: { alpha }, grade }, at) => {
        const { Icon, tone } = markOf(grade);
        return <Icon key={at} className={tone} style={{ left: `${50 + (50 * alpha) / end}%` }} />;
      })}
    </div>
  );
}

function Dials(): ReactNode {
  const settings = useSettings();
  const delta = useDelta();
  const runs = useDocument((document) => document.runs);
  const loaded = useRunner();
  const layers = useDocument(({ model }) => model?.layers);
  if (!layers) return null;
  const marked = steeredRuns(runs, settings, delta, 'alpha');
  const end = Math.ceil(
    Math.max(
      TRACK_ALPHA,
      ...[settings, ...marked.map((run) => run.settings)].map(({ alpha }) => Math.abs(alpha)),
    ),
  );
  // With no model to ask, the sliders keep to what was recorded.
  const stops = (dial: 'layer' | 'alpha'): number[] | undefined =>
    loaded
      ? undefined
      : sortedValues(steeredRuns(runs, settings, delta, 'layer', 'alpha').map((run) => run.settings[dial]));
  return (
    <section className="card stack steer-dials" aria-label="Steering">
      <Slider
        label="Layer"
        hint={
          settings.layers
            ? `Steering ${describeLayers(settings)} together. Slide to steer one alone.`
            : `The block whose output gets the vector, of ${layers} counted from 0.`
        }
        paper="16 of 32"
        value={settings.layer}
        min={0}
        max={layers - 1}
        stops={stops('layer')}
        onChange={(layer) => layer !== settings.layer && turnDials({ layer, layers: undefined })}
      >
        <div className="alpha-marks" aria-hidden>
          {settings.layers?.map((layer) => (
            <i key={layer} className="layer-mark" style={{ left: `${(100 * layer) / (layers - 1)}%` }} />
          ))}
        </div>
      </Slider>
      <Slider
        label="Strength α"
        hint="How much of Δ is added; below 0 steers away from reflection. Marks show the answers so far: right, wrong or none."
        paper="1"
        value={settings.alpha}
        min={-end}
        max={end}
        typedMin={-MOST_ALPHA}
        typedMax={MOST_ALPHA}
        step={0.25}
        stops={stops('alpha')}
        onChange={(alpha) => turnDials({ alpha })}
      >
        <AlphaMarks runs={marked} end={end} />
      </Slider>
    </section>
  );
}

/** Stands in for the steering controls while a model runs on WebLLM. */
function CannotSteer({ model, isServed }: { model: string; isServed?: boolean }): ReactNode {
  const twin = useModel(
    ({ catalog }) => catalog.find(({ id }) => withoutFloat16(id) === withoutFloat16(model))?.onMainEngine,
  );
  const offer = (): void => {
    if (twin) void chooseModel({ id: twin });
    openDialog('model');
  };
  return (
    <div className="page">
      <div className="page-body">
        <Notice
          action={
            <Button onClick={offer}>
              {twin ? 'Choose this model on the main engine' : 'Choose another model'}
            </Button>
          }
        >
          <strong>Steering is off.</strong>{' '}
          {isServed
            ? 'This model’s server has no vllm-lens that passes our checks. The companion’s terminal says why.'
            : 'This model runs on WebLLM, whose compiled kernels give no access to hidden states.'}
        </Notice>
      </div>
    </div>
  );
}

function recipeOf(settings: Settings, { run, finished }: Series): string {
  const added = `${signed(settings.alpha)} × Δ added at ${describeLayers(settings)}.`;
  const action = carriesOn(settings) ? 'carries on' : 'answers again';
  if (!steersIfUnsure(settings)) return `Answers once, with ${added}`;
  if (typeof run?.firedAt === 'number')
    return `Unsure at token ${run.firedAt + 1}, so it ${action} with ${added}`;
  return finished
    ? 'The draft never crossed τ, so it stands unsteered.'
    : `If unsure, ${action} with ${added}`;
}

function Steering(): ReactNode {
  const { settings, runs, partial, tasks } = useDocument((document) => document);
  const ready = useRunner() !== undefined;
  const [delta, second] = useDeltas();
  const [baselines, steering, rivalling] = [
    tasks.baselines.useState(),
    tasks.steer.useState(),
    tasks.rival.useState(),
  ];

  const vanilla = runWith(runs, 'baseline');
  const wait = runWith(runs, 'waits');
  const baseline = vanilla?.phases[0];
  const empty = <p>{ready ? 'Run to see this answer.' : 'This answer needs the model.'}</p>;
  const seriesOf = (label: string, colour: string, from: DeltaSpec, unfinished?: Run): Series => {
    const [known] = steeredRuns(runs, settings, from);
    const run = known ?? steeredRuns([unfinished], settings, from)[0];
    return { label, colour, delta: from, run, finished: known !== undefined };
  };
  const steered = [
    seriesOf('Steered', 'var(--accent)', delta, partial.steered),
    ...(second ? [seriesOf('Compared', 'var(--rival)', second, partial.rival)] : []),
  ];
  const plain = {
    label: 'Vanilla',
    colour: 'var(--ink-soft)',
    run: vanilla ?? partial.baseline,
    finished: !!vanilla,
  };
  const replies = [
    { title: 'the vanilla answer', run: plain.run, index: 0 },
    { title: 'the “Wait,” answer', run: wait ?? partial.waits, index: 1 },
    ...steered.map(({ label, run }) => ({
      title: `the ${label.toLowerCase()} answer`,
      run,
      index: (run?.phases.length ?? 1) - 1,
    })),
  ];
  return (
    <div className="page">
      <div className="page-body">
        <QuestionComposer
          running={baselines.running || steering.running || rivalling.running}
          onRun={runSteer}
          onStop={stopSteer}
        />
        <FailureNotice failure={baselines.failure ?? steering.failure ?? rivalling.failure} />
        <Provenance>Slide α, and watch the steered answer change. Click a word to branch.</Provenance>
        <Dials />
        <Replies replies={replies}>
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
                source={second || delta.source !== 'pair' ? deltaLabel(series.delta!) : undefined}
                recipe={recipeOf(settings, series)}
                run={series.run}
                awaiting={
                  series.delta!.origin === 'pair' ? 'Taking Δ from a plain and a reviewed answer' : undefined
                }
                finished={series.finished}
                running={(at === 0 ? steering : rivalling).running}
                empty={
                  <MissingDelta delta={series.delta!} onReady={followDials}>
                    {empty}
                  </MissingDelta>
                }
                baseline={baseline}
              />
            ))}
          </div>
          <HeatLegend />
        </Replies>
        <DeltaEffect />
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
  const { name: model, server } = useRunner() ?? {};
  if (server && !server.can.includes('steer')) return <CannotSteer model={model!} isServed />;
  return model && prebuiltOf(model) ? <CannotSteer model={model} /> : <Steering />;
}
