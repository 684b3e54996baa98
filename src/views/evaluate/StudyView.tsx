import { sum } from 'd3-array';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import { statesAnswer } from '../../core/question.ts';
import { definedIn, sortedValues } from '../../core/values.ts';
import { loggedMethods } from '../../eval/gates.ts';
import { captionOf, MEASURE_NAMES } from '../../report/caption.ts';
import { costFigure } from '../../report/figures/cost.ts';
import { describeEstimate } from '../../report/figures/plot.ts';
import { riskFigure } from '../../report/figures/risk.ts';
import { scoresFigure } from '../../report/figures/scores.ts';
import { type HeatMetric, steeringHeatmap } from '../../report/figures/steering.ts';
import { tradeOffFigure } from '../../report/figures/trade-off.ts';
import { transitionsFigure } from '../../report/figures/transitions.ts';
import { firstError, steeredArms } from '../../report/metrics.ts';
import type { Analysis } from '../../report/report.ts';
import { kindOf } from '../../report/scores.ts';
import type { Table, TableId } from '../../report/table.ts';
import { useLogs } from '../../state/evaluate/logs.ts';
import { canResume, resumeEvaluation } from '../../state/evaluate/run.ts';
import type { Section } from '../../state/view.ts';
import { Segmented } from '../controls/fields.tsx';
import { Notice } from '../controls/notices.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { DoseCard } from './DoseCard.tsx';
import { type Draw, FigureCard } from './FigureCard.tsx';
import { AllQuestions } from './QuestionsDialog.tsx';
import { RegradeButton } from './Regrade.tsx';
import { GatePicker, MeasureSignals, useGate } from './Signals.tsx';
import { StartButton } from './StartButton.tsx';
import { ClaimsCard, TableCard } from './TableCard.tsx';
import { ThresholdExplorer, ThresholdGrid } from './ThresholdExplorer.tsx';
import { UseSetting } from './UseSetting.tsx';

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
  section: Section;
  tables: Table[];
  /** A sweep's control, which stands above its chosen setting. */
  budget: ReactNode;
}

function Unfinished({ analysis: { study, counts }, path }: Pick<Props, 'analysis' | 'path'>): ReactNode {
  const running = useLogs(({ live }) => live === path);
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
  const running = useLogs(({ live }) => live === path);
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

/** A sweep's best setting, within the budget. */
function Chosen({ analysis, tables, budget }: Props): ReactNode {
  const { study, thresholds, chosenCell } = analysis;
  const table = tables.find(({ id }) => id === 'choice');
  const { layer, layers, alpha, method, thinkMax, confidence } = chosenCell?.settings ?? {};
  const setting = thresholds
    ? thresholds.chosen && { ...thresholds.chosen, signal: study.header.settings.signal }
    : chosenCell &&
      (chosenCell.method.steers ? { layer, layers, alpha } : definedIn({ method, thinkMax, confidence }));
  return (
    table && (
      <TableCard table={table}>
        <div className="row">
          {budget}
          <span className="push">{setting && <UseSetting header={study.header} setting={setting} />}</span>
        </div>
      </TableCard>
    )
  );
}

function CostChart({ analysis, path }: Pick<Props, 'analysis' | 'path'>): ReactNode {
  const { signal } = useGate({ analysis, path });
  const draw = useCallback<Draw>((look) => costFigure(analysis, look, signal), [analysis, signal]);
  return (
    <FigureCard
      draw={draw}
      note="Up and to the left is better. On the half of the questions that chose no threshold; bars are 95% intervals. A signal’s tokens are charged to its gate."
    >
      {analysis.gates.length > 0 && <GatePicker {...{ analysis, path }} only="signal" />}
    </FigureCard>
  );
}

const VERDICT_TABLES: TableId[] = ['claims', 'saving'];
const THRESHOLD_TABLES: TableId[] = ['signals', 'gates', 'thresholds', 'separation', 'control'];

function SectionBody(props: Props): ReactNode {
  const { analysis, path, section, tables } = props;
  const { study } = analysis;
  const { type } = study.header.plan;
  const log = useMemo(() => ({ path, study }), [path, study]);
  const cards = (keep: (id: TableId) => boolean): ReactNode =>
    tables.filter(({ id }) => keep(id)).map((table) => <TableCard key={table.id} table={table} />);
  const claims = tables
    .filter(({ id }) => VERDICT_TABLES.includes(id))
    .map((table) => <ClaimsCard key={table.id} table={table} />);
  const transitions = (
    <FigureCard
      draw={(look) => transitionsFigure(analysis, look)}
      note="Questions by their answer before and after reflection."
    />
  );
  if (section === 'questions') return <AllQuestions log={log} />;
  if (section === 'thresholds') {
    return (
      <>
        {analysis.replay.study.drafts.size > 0 && loggedMethods(study).length > 0 ? (
          <>
            <ThresholdExplorer {...{ analysis, path }} />
            <ThresholdGrid {...{ analysis, path }} />
          </>
        ) : (
          <div className="placeholder">
            <p>
              This log has no drafts on which to replay a threshold. That needs the vanilla answer and a
              second thought on every question, a method with a gate, or a sweep of window × threshold.
            </p>
          </div>
        )}
        {cards((id) => id === 'signals')}
        <MeasureSignals {...{ analysis, path }} />
        <FigureCard
          draw={(look) => riskFigure(analysis, look)}
          note="Lower is better. The left end rests on few drafts."
        />
        {cards((id) => id !== 'signals' && THRESHOLD_TABLES.includes(id))}
      </>
    );
  }
  if (section === 'details') {
    const elsewhere = [
      ...THRESHOLD_TABLES,
      ...VERDICT_TABLES,
      'choice',
      type === 'methods' || type === 'thinking' ? 'results' : 'dose',
    ];
    return (
      <>
        {cards((id) => id === 'results' && !elsewhere.includes(id))}
        {type !== 'methods' && transitions}
        {cards((id) => id !== 'results' && !elsewhere.includes(id))}
      </>
    );
  }
  return {
    methods: (
      <>
        {claims}
        {cards((id) => id === 'results')}
        <div className="row figure-grid">
          <FigureCard draw={(look) => scoresFigure([analysis], look)} note="Bars are 95% intervals." />
          {transitions}
        </div>
        <CostChart {...{ analysis, path }} />
        <TradeOff analysis={analysis} />
      </>
    ),
    thinking: (
      <>
        {claims}
        <Chosen {...props} />
        <CostChart {...{ analysis, path }} />
        {cards((id) => id === 'results')}
      </>
    ),
    thresholds: (
      <>
        <Chosen {...props} />
        <ThresholdExplorer {...{ analysis, path }} />
      </>
    ),
    steering: (
      <>
        {claims}
        <DoseCard analysis={analysis} />
        {cards((id) => id === 'dose')}
        <Chosen {...props} />
        <div className="row figure-grid">
          <SteeringGrid analysis={analysis} />
          <TradeOff analysis={analysis} />
        </div>
      </>
    ),
  }[type];
}

/** One part of what a log shows. */
export function StudyView(props: Props): ReactNode {
  const { analysis, path, section } = props;
  const { compared, counts } = analysis;
  const failure = firstError(analysis);
  const hasTable = section === 'result' && analysis.study.header.plan.type === 'methods';
  return (
    <>
      <Caption {...{ analysis, path }} />
      <Unfinished {...{ analysis, path }} />
      {failure && (
        <Notice>
          {counts.failed} {counts.failed === 1 ? 'run' : 'runs'} failed. The first: {failure}
        </Notice>
      )}
      {(compared.length > 0 || hasTable || section === 'questions') && <SectionBody {...props} />}
      {compared.length === 0 && !failure && (
        <div className="placeholder">
          <p>Figures appear once every method has finished a question.</p>
        </div>
      )}
    </>
  );
}
