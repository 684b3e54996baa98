import { omit } from 'es-toolkit/object';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { DEFAULT_WINDOWS } from '../../eval/plans.ts';
import { sleep } from '../../io/sleep.ts';
import { MEASURE_NAMES } from '../../report/caption.ts';
import type { Mark } from '../../report/figures/svg.ts';
import { frontierFigure, thresholdHeatmap } from '../../report/figures/thresholds.ts';
import type { Analysis } from '../../report/report.ts';
import { kindOf } from '../../report/scores.ts';
import { estimateCell, noAnswerCell, numberCell, pCell } from '../../report/table.ts';
import {
  frontier,
  type Frontier,
  thresholdPoint,
  type ThresholdPoint,
  thresholdSweep,
} from '../../report/thresholds.ts';
import { slide, useLogs } from '../../state/evaluate/logs.ts';
import { canResume, computeCritiques } from '../../state/evaluate/run.ts';
import { MOST_TAU } from '../../state/settings.ts';
import { peakOf } from '../../utd/replay.ts';
import { signalOf } from '../../utd/signals.ts';
import { PAPER_PRESET } from '../../utd/threshold.ts';
import { Slider } from '../controls/fields.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { type Draw, FigureCard } from './FigureCard.tsx';
import { GatePicker, useReplay } from './Signals.tsx';
import { StartButton } from './StartButton.tsx';
import { Figure, pRelation } from './TableCard.tsx';
import { UseSetting } from './UseSetting.tsx';

const SLICE_MILLISECONDS = 10;
/** A log's critiques are made under its own signal, which picks other drafts than the one on screen. */
const EVERY_DRAFT = { window: 1, tau: -1, halt: 'end' } as const;

/** Peaks are remembered, and finding them is the only part of a frontier that grows with w. */
async function findPeaks({ study }: Analysis, window: number, signal: AbortSignal): Promise<void> {
  let restedAt = -Infinity;
  for (const draft of study.drafts.values()) {
    if (performance.now() - restedAt > SLICE_MILLISECONDS) {
      await sleep(0, signal);
      restedAt = performance.now();
    }
    peakOf(draft, window);
  }
}

/** The frontier at `window`. After a move of w the last one stays while the next is computed, in short tasks. */
function useFrontier(analysis: Analysis, window: number, logged: number | undefined): Frontier {
  const taus = useMemo(
    () => [...(analysis.thresholds?.taus ?? []), ...(logged === undefined ? [] : [logged])],
    [analysis, logged],
  );
  const [ready, setReady] = useState<{ window: number; taus?: number[]; curve?: Frontier }>({ window });
  useEffect(() => {
    if (window === ready.window) return;
    const moved = new AbortController();
    const { signal } = moved;
    void findPeaks(analysis, window, signal)
      .then(() => sleep(0, signal))
      .then(
        () => setReady({ window, taus, curve: frontier(analysis, window, taus) }),
        () => {},
      );
    return () => moved.abort();
  }, [analysis, taus, window, ready.window]);
  // `taus` changes with the analysis, so equal `taus` mean that the stored curve is current.
  return useMemo(
    () => (ready.taus === taus ? ready.curve! : frontier(analysis, ready.window, taus)),
    [analysis, taus, ready],
  );
}

interface Props {
  analysis: Analysis;
  path: string;
}

function Readout({
  analysis,
  path,
  point,
  among,
}: Props & { point: ThresholdPoint; among: number[] }): ReactNode {
  const { id, study, measure } = analysis;
  const { threshold, fired, score, noAnswer, tokens, control, missing } = point;
  const subject = { study: id, threshold };
  const setting = `w = ${threshold.window}, τ = ${threshold.tau.toFixed(2)}`;
  const cells = {
    [`${MEASURE_NAMES[measure]} %`]: estimateCell(score, subject),
    'Fired %': estimateCell(fired, subject),
    'At random %': estimateCell(control),
    Tokens: numberCell(tokens, 1, { ...subject, questions: among }),
    ...(noAnswer && { 'No answer': noAnswerCell(noAnswer, subject) }),
  };
  return (
    <>
      <dl className="readout">
        {Object.entries(cells).map(([name, cell]) => (
          <div key={name}>
            <dt className="hint">{name}</dt>
            <dd>
              <Figure cell={cell} title={`${setting} · ${name}`} />
            </dd>
          </div>
        ))}
      </dl>
      {missing.length > 0 ? (
        <div className="field">
          <p className="hint">
            {missing.length} of {among.length} drafts halt where no critique was made yet, and nothing is
            interpolated.
            {study.header.withoutText && ' Making them needs the questions’ text, which this log lacks.'}{' '}
            {pluginRefusal(study.header.settings)}
          </p>
          {canResume(study) && (
            <StartButton
              small
              label="Compute"
              kind={kindOf(study)}
              model={study.header.model}
              onStart={() =>
                computeCritiques(
                  path,
                  study.header.settings.halt === 'now' || !study.gate ? threshold : EVERY_DRAFT,
                )
              }
            />
          )}
        </div>
      ) : (
        control?.p !== undefined && (
          <p className="hint number">
            Against thinking again on as many drafts at random: p&nbsp;
            {pRelation(pCell(control.p))}.
          </p>
        )
      )}
    </>
  );
}

/** Moves w and τ over the logged drafts, without the model. */
export function ThresholdExplorer(props: Props): ReactNode {
  const analysis = useReplay(props);
  return (
    <>
      <GatePicker {...props} />
      <Explorer key={analysis.study.header.settings.signal} analysis={analysis} path={props.path} />
    </>
  );
}

function Explorer({ analysis, path }: Props): ReactNode {
  const { study, thresholds, budget } = analysis;
  const { settings } = study.header;
  const { readAt } = signalOf(settings);
  const moved = useLogs(({ sliders }) => sliders[path]);
  const wanted = readAt ? 1 : (moved?.window ?? thresholds?.chosen?.window ?? settings.window);
  const logged = thresholds?.chosen?.tau ?? settings.tau ?? undefined;
  const curve = useFrontier(analysis, wanted, logged);
  const { window, among, points } = curve;
  const tau = moved?.tau ?? logged ?? points[points.length >> 1]?.threshold.tau ?? 0;
  const point = useMemo(
    () => thresholdPoint(study, among, { window, tau, halt: settings.halt }),
    [study, among, window, tau, settings.halt],
  );
  const highest = useMemo(
    () => among.reduce((most, index) => Math.max(most, peakOf(study.drafts.get(index)!, window)), 0.1),
    [study, among, window],
  );
  const draw = useCallback<Draw>(
    (look) => frontierFigure(analysis, curve, { current: point, budget }, look),
    [analysis, curve, point, budget],
  );
  return (
    <FigureCard
      draw={draw}
      className="explorer"
      note={`Each dot is a τ. The blue band is the 95% interval; the grey one holds 95% of the ways to think again on as many drafts at random. Drafts ${settings.halt === 'now' ? 'halt at once' : 'finish first'}. A τ picked here has seen these ${among.length} questions, so its score flatters it.`}
    >
      <div className="explorer-side">
        <Slider
          label="Replay τ"
          hint="No model is needed."
          paper={readAt ? undefined : String(PAPER_PRESET.tau)}
          value={tau}
          min={0}
          max={Math.ceil(highest * 10) / 10}
          typedMax={MOST_TAU}
          step={0.01}
          onChange={(value) => slide(path, { window: wanted, tau: value })}
        />
        {!readAt && (
          <Slider
            label="Replay w"
            paper={String(PAPER_PRESET.window)}
            value={wanted}
            min={1}
            max={40}
            typedMax={1000}
            onChange={(value) => slide(path, { window: value, tau })}
          />
        )}
        <Readout {...{ analysis, path, point, among }} />
        <UseSetting
          header={study.header}
          setting={{ ...omit(point.threshold, readAt ? ['window'] : []), signal: settings.signal }}
        />
      </div>
    </FigureCard>
  );
}

/** A sweep's own grid, or the usual one where a single critique serves every cell. */
export function ThresholdGrid(props: Props): ReactNode {
  const [analysis, path] = [useReplay(props), props.path];
  const draw = useMemo((): Draw => {
    const { settings } = analysis.study.header;
    const isFree = settings.halt === 'end' && !signalOf(settings).readAt;
    const sweep =
      analysis.thresholds ??
      (isFree ? thresholdSweep(analysis, { windows: DEFAULT_WINDOWS, taus: [] }) : undefined);
    return (look) => sweep && thresholdHeatmap(analysis, sweep, look);
  }, [analysis]);
  const follow = ({ trace: { threshold } }: Mark): void =>
    threshold && slide(path, { window: threshold.window, tau: threshold.tau });
  return (
    <FigureCard
      draw={draw}
      className="heat"
      onMark={follow}
      note="Score in percent, over mean tokens per question. The outlined setting was chosen on half of the questions. A cell moves the sliders."
    />
  );
}
