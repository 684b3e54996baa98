/** What Δ does to the vanilla answer's tokens and to the options, by scoring alone. */
import { sum } from 'd3-array';
import { type ReactNode, useEffect, useState } from 'react';
import { describeLayers } from '../../core/layers.ts';
import type { Phase } from '../../core/run.ts';
import { shownDocument, useDocument } from '../../state/document/store.ts';
import { answersOf, effectAt, effectsOf, measureCurve, measureTokens } from '../../state/effects.ts';
import { isCurrent, runWith } from '../../state/runs.ts';
import { useDelta, useIsReady } from '../../state/sources.ts';
import { deltaKey, type Effect } from '../../steering/effect.ts';
import { TaskFailure } from '../controls/notices.tsx';
import { formatPercent, tokenLabel } from '../runs/format.ts';
import { Passage } from '../runs/Passage.tsx';
import { PICKING_KEYS, PickToken, useTokenKeys } from '../runs/Replies.tsx';
import { TextBox } from '../runs/TextBox.tsx';
import { partsOf } from '../runs/thinking.tsx';
import { AlphaCurves } from './AlphaCurves.tsx';
import { EffectMap } from './EffectMap.tsx';
import { signed } from './labels.ts';
import './effect.css';

function ShiftedText({
  phase,
  shifts,
  at,
  onPick,
}: {
  phase: Phase;
  shifts?: number[];
  at: number;
  onPick: (at: number) => void;
}): ReactNode {
  const { tokens, forced } = phase;
  const onKeyDown = useTokenKeys(tokens, at, onPick);
  return (
    <TextBox
      aria-label={`The vanilla answer under Δ. ${PICKING_KEYS}`}
      sought={at}
      follows={false}
      onKeyDown={onKeyDown}
    >
      <Passage
        {...{ tokens, forced }}
        from={0}
        to={tokens.length}
        shifts={shifts ?? NO_SHIFTS}
        marks={{ pointed: at }}
      />
    </TextBox>
  );
}

const NO_SHIFTS: number[] = [];

function MovedTokens({
  title,
  tone,
  moved,
}: {
  title: string;
  tone: string;
  moved: NonNullable<Effect['next']>['promoted'];
}): ReactNode {
  return (
    <div role="group" aria-label={title}>
      <h4 className="hint">{title}</h4>
      <ol className={`moved-tokens ${tone}`}>
        {moved.map(({ text, before, after }, at) => (
          <li key={at}>
            <code title={text}>{tokenLabel(text)}</code>
            <span className="hint number">
              {formatPercent(before)} → {formatPercent(after)}
            </span>
            <span className="meter" aria-hidden>
              <span style={{ width: `${100 * Math.abs(after - before)}%` }} />
            </span>
          </li>
        ))}
      </ol>
      {moved.length === 0 && <p className="hint">None.</p>}
    </div>
  );
}

export function DeltaEffect(): ReactNode {
  const document = useDocument((all) => all);
  const { settings, runs, origin, tasks } = document;
  const { layer, alpha } = settings;
  const delta = useDelta();
  const isReady = useIsReady(delta) || !!document.opening;
  const [picked, setPicked] = useState<{ text: string; at: number }>();
  const phase = runWith(runs, 'baseline')?.phases[0];
  const effects = effectsOf(document);
  const effect = effectAt(effects, settings);
  // What kept the answer from being steered has been said, and would stop these readings too.
  const hasFailed = tasks.steer.useState(({ failure }) => failure !== undefined);
  const canMeasure =
    isCurrent(document) && isReady && !hasFailed && phase !== undefined && phase.tokens.length > 0;
  const parts = phase && partsOf(phase);
  const first = (parts?.thought ?? parts?.answer)?.from ?? 0;
  const at = (canMeasure ? (picked?.text === phase.text ? picked.at : undefined) : effect?.next?.at) ?? first;
  const key = deltaKey(settings, delta.file);
  useEffect(() => {
    if (!canMeasure) return;
    void measureTokens(shownDocument(), at);
    return tasks.tokenEffect.cancel;
  }, [canMeasure, origin, key, layer, alpha, at, tasks]);
  useEffect(() => {
    if (!canMeasure) return;
    void measureCurve(shownDocument());
    return tasks.curve.cancel;
  }, [canMeasure, origin, key, layer, alpha, tasks]);
  useEffect(() => tasks.map.cancel, [origin, key, tasks]);
  const isScoring = tasks.tokenEffect.useState(({ running }) => running);
  if (!phase || (!canMeasure && effects.length === 0)) return null;

  const answers = answersOf(document);
  const pickAt = (index: number): void => setPicked({ text: phase.text, at: index });
  const { shifts, next } = effect ?? {};
  const isServed = document.model?.server !== undefined;
  const waiting = isScoring ? 'Scoring…' : 'Not measured at this layer and α. Run it here to score it.';
  return (
    <section className="card stack insight effect" aria-label="What Δ does">
      <div>
        <h2>What Δ does</h2>
        <p className="hint">
          Scored under {signed(alpha)} × Δ at {describeLayers(settings)}, with nothing written. Unlike belief,
          these readings are made under Δ on purpose.
        </p>
      </div>
      <TaskFailure task={tasks.tokenEffect} />
      <div className="effect-pair">
        <div className="stack" role="group" aria-label="The vanilla answer’s tokens" aria-busy={isScoring}>
          <h3>To each token of the vanilla answer</h3>
          <PickToken value={(_, index) => pickAt(index)}>
            <ShiftedText {...{ phase, shifts, at }} onPick={pickAt} />
          </PickToken>
          <p className="row shift-key hint number">
            <span className="token shift-down-4">lowered</span>
            <span className="token shift-up-4">raised</span>
            {shifts
              ? `Full colour is 2 nats. The whole answer: ${signed(sum(shifts).toFixed(1))} nats.`
              : waiting}
          </p>
        </div>
        <div className="stack" role="group" aria-label="The next token" aria-busy={isScoring}>
          <h3>
            To the next token, in place of <code>{tokenLabel(phase.tokens[at]?.text ?? '')}</code>
          </h3>
          {next?.at === at ? (
            <div className="effect-moved">
              <MovedTokens title="Promoted" tone="up" moved={next.promoted} />
              <MovedTokens title="Suppressed" tone="down" moved={next.suppressed} />
            </div>
          ) : (
            <p className="hint">
              {isServed ? 'This needs every token’s probability, which a server does not give.' : waiting}
            </p>
          )}
          {canMeasure && !isServed && (
            <p className="hint">Click a token of the answer to read at its place.</p>
          )}
        </div>
      </div>
      {answers.labels.length > 0 ? (
        <div className="effect-pair">
          <AlphaCurves {...{ answers, alpha }} effects={effects.filter((each) => each.layer === layer)} />
          {!settings.layers && <EffectMap {...{ answers, effects, canMeasure }} />}
        </div>
      ) : (
        <p className="hint">
          Give the question options or an answer to see their probability along α, and by layer.
        </p>
      )}
    </section>
  );
}
