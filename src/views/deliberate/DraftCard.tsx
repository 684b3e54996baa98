import { max, maxIndex } from 'd3-array';
import { memo, type ReactNode, useMemo } from 'react';
import { type Run, type RunToken, seriesOf, signalValues } from '../../core/run.ts';
import type { Draft } from '../../state/deliberate.ts';
import type { Gated } from '../../utd/replay.ts';
import { windowMeans } from '../../utd/threshold.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { PhaseHead } from '../runs/phases.tsx';
import { formatPercent, tokenLabel } from '../runs/format.ts';
import { HeatLegend, signalValue, useGateSignal, useSignal } from '../runs/heat.tsx';
import { DraftText, usePointed } from './DraftText.tsx';
import { axisSpan, SignalChart } from './SignalChart.tsx';

/** What else the model might have written at the pointed token, or else at its least certain one. */
const Alternatives = memo(function Alternatives({ tokens }: { tokens: RunToken[] }): ReactNode {
  const signal = useSignal();
  const pointed = usePointed(({ index }) =>
    index !== undefined && index < tokens.length ? index : undefined,
  );
  const index = pointed ?? maxIndex(tokens, (token) => signalValue(token, signal));
  const token = tokens[index];
  if (!token) return null;
  return (
    <div className="alternatives" role="group" aria-label="Likeliest tokens">
      <p className="hint number" aria-live={pointed === undefined ? 'off' : 'polite'}>
        <strong>{pointed === undefined ? 'Least certain token' : `Token ${index + 1}`}</strong>{' '}
        <code>{tokenLabel(token.text)}</code> · {signal.name} {signalValue(token, signal).toFixed(2)}
      </p>
      {token.top ? (
        <ol>
          {token.top.map(({ id, text, logp }) => (
            <li key={id} className={id === token.id ? 'chosen' : undefined}>
              <code title={text}>{tokenLabel(text)}</code>
              <span className="meter">
                <span style={{ width: `${100 * Math.exp(logp)}%` }} />
              </span>
              <span className="hint number">{formatPercent(Math.exp(logp))}</span>
            </li>
          ))}
        </ol>
      ) : (
        <p className="hint">This run was stored without its alternatives.</p>
      )}
    </div>
  );
});

function Verdict({
  gated: { firedAt, ghost, phase },
  means,
  ended,
}: {
  gated: Gated;
  ended: boolean;
  means: (number | null)[];
}): ReactNode {
  const { readAt } = useGateSignal();
  const value = readAt ? 'signal' : 'mean';
  if (firedAt !== null) {
    return (
      <p className="verdict fired number">
        <strong>
          {ghost ? 'Halted' : 'Fired'} at token {firedAt + 1}
        </strong>
        {firedAt < (phase.thinking?.tokens ?? 0) && ', inside the thinking'}, where the {value} reached{' '}
        {means[firedAt]!.toFixed(2)}.{' '}
        {ghost
          ? ghost.tokens.length > 0 && 'The grey text is what would have followed.'
          : 'The draft runs to its end.'}
      </p>
    );
  }
  const peak = max(means, (mean) => mean);
  return (
    <p className="verdict number">
      {peak === undefined ? (
        readAt ? (
          'The signal has not been read.'
        ) : (
          'There is no full window to judge.'
        )
      ) : (
        <>
          <strong>{ended ? 'Never' : 'Not yet'} above τ.</strong> The {value} peaks at {peak.toFixed(2)}.
        </>
      )}
    </p>
  );
}

interface Props {
  run: Run;
  draft: Draft;
  gated: Gated;
  window: number;
  tau: number;
  onTau: (tau: number) => void;
  streaming: boolean;
  /** That of the second thought at this halting point, which may be out of sight while τ is dragged. */
  finalGrade?: Run['grade'];
}

export function DraftCard({
  run,
  finalGrade,
  draft,
  gated,
  window,
  tau,
  onTau,
  streaming,
}: Props): ReactNode {
  const { name: signal, readAt } = useGateSignal();
  const { tokens, readings } = draft.phase;
  const means = useMemo(
    () =>
      readAt
        ? seriesOf(readings?.[signal] ?? [], tokens.length).map((value) =>
            value === -Infinity ? null : value,
          )
        : windowMeans(signalValues(tokens, signal), window, draft.ended),
    [tokens, readings, signal, readAt, window, draft.ended],
  );
  const kept = gated.phase.tokens.length;
  const marks = { phase: draft.phase, window, firedAt: gated.firedAt, kept, streaming };
  return (
    <section className="card draft" aria-label="Draft" aria-busy={streaming}>
      <div className="phase">
        <PhaseHead
          title="Draft"
          step={1}
          tokens={kept}
          end={draft.ended || streaming || gated.ghost ? gated.phase.end : 'unfinished'}
        />
        <DraftText {...marks} ended={draft.ended} />
        <div className="phase-foot draft-foot">
          <Alternatives tokens={tokens} />
          <Verdict {...{ gated, means }} ended={draft.ended} />
          {run.initialGrade && (
            <p className="row">
              <span className="hint">Whole draft</span>
              <GradeBadges grade={run.initialGrade} question={run.question} />
              {finalGrade && (
                <span className="row">
                  <span className="hint">On second thought</span>
                  <GradeBadges grade={finalGrade} question={run.question} />
                </span>
              )}
            </p>
          )}
          <HeatLegend />
        </div>
      </div>
      <div className="phase">
        <SignalChart {...marks} {...{ means, tau, onTau }} />
        <BeliefChart
          run={run}
          stages={[{ title: 'the draft', phase: draft.phase }]}
          subject="the draft"
          span={axisSpan(tokens.length, streaming)}
          ghostFrom={kept < tokens.length ? kept : undefined}
          unfinished={!draft.ended}
        />
      </div>
    </section>
  );
}
