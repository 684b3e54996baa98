import { sum } from 'd3-array';
import { type ReactNode, useState } from 'react';
import { statesAnswer } from '../../core/question.ts';
import { sortedValues } from '../../core/values.ts';
import { captionOf, MEASURE_NAMES } from '../../report/caption.ts';
import { describeEstimate } from '../../report/figures/plot.ts';
import { scoresFigure } from '../../report/figures/scores.ts';
import { type HeatMetric, steeringHeatmap } from '../../report/figures/steering.ts';
import { tradeOffFigure } from '../../report/figures/trade-off.ts';
import { transitionsFigure } from '../../report/figures/transitions.ts';
import { firstError, steeredArms } from '../../report/metrics.ts';
import type { Analysis } from '../../report/report.ts';
import { kindOf } from '../../report/scores.ts';
import type { Table } from '../../report/table.ts';
import { canResume, resumeEvaluation, useEvaluation } from '../../state/evaluate/run.ts';
import { Segmented } from '../controls/fields.tsx';
import { Notice } from '../controls/notices.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { FigureCard } from './FigureCard.tsx';
import { RegradeButton } from './Regrade.tsx';
import { StartButton } from './StartButton.tsx';
import { ClaimsCard, TableCard } from './TableCard.tsx';
import { ThresholdExplorer, ThresholdGrid } from './ThresholdExplorer.tsx';

const asOptions = (values: (string | number)[]): { value: string; label: string }[] =>
  values.map((value) => ({ value: String(value), label: String(value) }));

/** The layer × α heatmap, of one source of Δ at a time. */
function SteeringGrid({ analysis }: { analysis: Analysis }): ReactNode {
  const [wanted, setWanted] = useState<HeatMetric>('score');
  const [source, setSource] = useState<string>();
  const bySource = steeredArms(analysis);
  const arms = bySource.find(([arm]) => arm!.settings.source === source) ?? bySource[0];
  if (!arms) return null;
  const metrics = [
    { value: 'score', label: MEASURE_NAMES[analysis.measure], disabled: !arms.some((arm) => arm.score) },
    { value: 'over-reflection', label: 'Over-reflection', disabled: !arms.some((arm) => arm.overReflection) },
    { value: 'tokens', label: 'Tokens', disabled: false },
  ] as const;
  const unsteered = analysis.arms.find(({ method }) => method.baseline)?.score;
  const metric = metrics.find(({ value }) => value === wanted)!.disabled ? 'tokens' : wanted;
  return (
    <FigureCard
      note={unsteered && `Without steering, ${analysis.measure} is ${describeEstimate(unsteered)}.`}
      className="heat"
      draw={(look) => steeringHeatmap(analysis, arms, metric, look)}
    >
      <div className="row figure-controls">
        <Segmented label="Show" value={metric} options={metrics} onChange={setWanted} />
        {bySource.length > 1 && (
          <Segmented
            label="Δ from"
            value={arms[0]!.settings.source}
            options={asOptions(bySource.map(([arm]) => arm!.settings.source))}
            onChange={setSource}
          />
        )}
      </div>
    </FigureCard>
  );
}

/** Reflection against over-reflection, at one layer at a time. */
function TradeOff({ analysis }: { analysis: Analysis }): ReactNode {
  const [picked, setPicked] = useState<string>();
  const layers = sortedValues(
    steeredArms(analysis).flatMap((arms) => arms.map(({ settings }) => settings.layer)),
  );
  const layer = picked === undefined ? (analysis.chosenCell?.settings.layer ?? layers[0]) : Number(picked);
  if (layer === undefined) return null;
  return (
    <FigureCard
      draw={(look) => tradeOffFigure(analysis, layer, look)}
      note="Up and to the left is better. Lines follow α; crosses are 95% intervals."
    >
      {layers.length > 1 && (
        <Segmented label="At layer" value={String(layer)} options={asOptions(layers)} onChange={setPicked} />
      )}
    </FigureCard>
  );
}

interface Props {
  analysis: Analysis;
  path: string;
  tables: Table[];
  /** A sweep's control, which stands above its chosen setting. */
  budget: ReactNode;
}

function Unfinished({ analysis: { study, counts }, path }: Pick<Props, 'analysis' | 'path'>): ReactNode {
  const running = useEvaluation((state) => state.path === path);
  const finished = counts.done + counts.failed;
  if (running || finished >= counts.planned) return null;
  const resume = canResume(study) && (
    <StartButton
      small
      label="Resume"
      kind={kindOf(study)}
      model={study.header.model}
      onStart={() => resumeEvaluation(path)}
    />
  );
  return (
    <Notice action={resume}>
      This log holds {finished} of its {counts.planned} runs.{' '}
      {!resume &&
        (pluginRefusal(study.header.settings) ??
          (study.header.withoutText
            ? 'It was saved without its questions.'
            : study.header.regraded
              ? 'To finish it, regrade its original once that is complete.'
              : 'Open it together with its other shards.'))}
    </Notice>
  );
}

/** Says how the log was graded, and offers to grade it again. */
function Caption({ analysis, path }: Pick<Props, 'analysis' | 'path'>): ReactNode {
  const { header, questions } = analysis.study;
  const running = useEvaluation((state) => state.path === path);
  const canRegrade = !header.withoutText && !running && [...questions.values()].some(statesAnswer);
  const regrade = canRegrade && <RegradeButton path={path} />;
  const forced = sum(analysis.arms, ({ answers }) => answers.forced.length);
  return (
    <>
      <div className="row caption-row">
        <p className="hint caption">{captionOf(analysis)}</p>
        {forced === 0 && regrade}
      </div>
      {forced > 0 && (
        <Notice action={regrade}>
          {forced} of these answers were forced out of the model, and may not be what the texts say.
        </Notice>
      )}
    </>
  );
}

/** One log: its headline, its figures, and then every other table. */
export function StudyView({ analysis, path, tables, budget }: Props): ReactNode {
  const { study, compared, counts } = analysis;
  const { type } = study.header.plan;
  const headline = type === 'methods' ? 'results' : 'choice';
  const cards = (keep: (table: Table) => boolean): ReactNode =>
    tables.filter(keep).map((table) => <TableCard key={table.id} table={table} />);
  const failure = firstError(analysis);
  const headlineCard = cards(({ id }) => id === headline);
  const claims = tables.find(({ id }) => id === 'claims');
  const replays = study.drafts.size > 0 && (
    <>
      <ThresholdExplorer {...{ analysis, path }} />
      <ThresholdGrid {...{ analysis, path }} />
    </>
  );
  const transitions = (
    <FigureCard
      draw={(look) => transitionsFigure(analysis, look)}
      note="Questions by their answer before and after reflection."
    />
  );
  const layouts = {
    methods: (
      <>
        <div className="row figure-grid">
          <FigureCard draw={(look) => scoresFigure([analysis], look)} note="Bars are 95% intervals." />
          {transitions}
        </div>
        {replays}
        <TradeOff analysis={analysis} />
      </>
    ),
    thresholds: (
      <>
        {replays}
        {budget}
        {headlineCard}
        {transitions}
      </>
    ),
    steering: (
      <>
        {/* Figures follow the order of the claims. */}
        {claims && replays}
        <div className="row figure-grid">
          <SteeringGrid analysis={analysis} />
          <TradeOff analysis={analysis} />
        </div>
        {budget}
        {headlineCard}
        {cards(({ id }) => id === 'matched')}
        {transitions}
        {!claims && replays}
      </>
    ),
  };
  return (
    <>
      <Caption {...{ analysis, path }} />
      <Unfinished {...{ analysis, path }} />
      {failure && (
        <Notice>
          {counts.failed} {counts.failed === 1 ? 'run' : 'runs'} failed. The first: {failure}
        </Notice>
      )}
      {type === 'methods' && headlineCard}
      {compared.length > 0 && (
        <>
          {claims && <ClaimsCard table={claims} />}
          {layouts[type]}
          {cards(({ id }) => ![headline, 'claims', 'matched'].includes(id))}
        </>
      )}
      {compared.length === 0 && !failure && (
        <div className="placeholder">
          <p>Figures appear once every method has finished a question.</p>
        </div>
      )}
    </>
  );
}
