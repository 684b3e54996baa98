import { max, maxIndex } from 'd3-array';
import { ZoomIn, ZoomOut } from 'lucide-react';
import { memo, type ReactNode, useMemo, useState } from 'react';
import type { Stage } from '../../belief/words.ts';
import { type Run, type RunToken, seriesOf, signalValues } from '../../core/run.ts';
import type { Draft } from '../../state/deliberate.ts';
import type { Gated } from '../../utd/replay.ts';
import { windowMeans } from '../../utd/threshold.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { Button } from '../controls/elements.tsx';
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
          'The signal has not been read. The model can measure it, below.'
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
  /** The draft with its second thought, whose belief shows whether the model changed its mind. */
  wholeRun?: { run: Run; stages: Stage[]; unfinished: boolean };
}

/** Through the whole run where there is one, or else through the draft, on the token axis of the signal. */
function DraftBelief({
  run,
  draft: { phase, ended },
  gated,
  streaming,
  wholeRun,
}: Pick<Props, 'run' | 'draft' | 'gated' | 'streaming' | 'wholeRun'>): ReactNode {
  const [isZoomed, setZoomed] = useState(false);
  const [kept, count] = [gated.phase.tokens.length, phase.tokens.length];
  const action = isZoomed ? 'Show the whole run' : 'Show the draft alone';
  const showsWhole = wholeRun && !isZoomed;
  const curve = showsWhole
    ? { ...wholeRun, subject: 'the whole run' }
    : {
        run,
        stages: [{ title: 'the draft', phase }],
        subject: 'the draft',
        span: axisSpan(count, streaming),
        ghostFrom: kept < count ? kept : undefined,
        unfinished: !ended,
      };
  return (
    <div className={showsWhole ? 'second' : undefined}>
      <BeliefChart {...curve}>
        {wholeRun && (
          <Button
            variant="quiet"
            small
            aria-label={action}
            title={action}
            onClick={() => setZoomed(!isZoomed)}
          >
            {isZoomed ? <ZoomOut aria-hidden /> : <ZoomIn aria-hidden />}
          </Button>
        )}
      </BeliefChart>
    </div>
  );
}

export function DraftCard({
  run,
  finalGrade,
  wholeRun,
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
          <Verdict {...{ gated, means }} ended={draft.ended} />
          {run.initialGrade && (
            <p className="row">
              <span className="hint">Whole draft</span>
              <GradeBadges grade={run.initialGrade} question={run.question} />
              {finalGrade && (
                <span className="row second">
                  <span className="hint">On second thought</span>
                  <GradeBadges grade={finalGrade} question={run.question} />
                </span>
              )}
            </p>
          )}
          <Alternatives tokens={tokens} />
          <HeatLegend />
        </div>
      </div>
      <div className="phase">
        <SignalChart {...marks} {...{ means, tau, onTau }} />
        <DraftBelief {...{ run, draft, gated, streaming, wholeRun }} />
      </div>
    </section>
  );
}
