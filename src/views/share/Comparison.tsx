import { describeLayers } from '../../core/layers.ts';
import { Check, GitFork } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../core/run.ts';
import { isSameSubject } from '../../methods/identity.ts';
import { methodOf } from '../../methods/table.ts';
import { compareRuns, counterpart, setUpDifferences } from '../../share/compare.ts';
import type { Scene } from '../../share/snapshot.ts';
import { useDocument } from '../../state/document/store.ts';
import { countTokens } from '../runs/format.ts';
import './share.css';

const MOST_PAIRS = 3;
const PHASE_NAMES = { thought: 'first answer', critique: 'critique', answer: 'last answer' };

function Pair({ theirs, ours }: { theirs: Run; ours: Run }): ReactNode {
  const { divergence, agreeing, largestGap } = compareRuns(theirs, ours);
  const { signal, alpha } = ours.settings;
  const { label, steers } = methodOf(ours.settings);
  const name = steers ? `${label}, ${describeLayers(ours.settings)}, α ${alpha}` : label;
  if (!divergence) {
    return (
      <li>
        <p>
          <Check aria-hidden className="same" /> <strong>{name}:</strong> the same text, all{' '}
          {countTokens(agreeing)}.{' '}
          <span className="hint number">
            The {signal} is within {(Math.ceil(largestGap * 1e3) / 1e3 || 1e-3).toFixed(3)}.
          </span>
        </p>
      </li>
    );
  }
  const { phase, at, before } = divergence;
  const line = (who: string, rest: string): ReactNode => (
    <>
      <dt className="hint">{who}</dt>
      <dd>
        {before && `…${before}`}
        {rest ? <mark>{rest}</mark> : <span className="hint"> (ends here)</span>}
      </dd>
    </>
  );
  return (
    <li>
      <p>
        <GitFork aria-hidden className="parted" /> <strong>{name}:</strong> the runs first differ at token{' '}
        {at + 1} of the {PHASE_NAMES[phase]}.
      </p>
      <dl className="fork">
        {line('Recorded', divergence.theirs)}
        {line('Here', divergence.ours)}
      </dl>
    </li>
  );
}

/** Where a rerun first leaves the recording, and what differs between their set-ups. */
export function Comparison({ scene }: { scene: Scene }): ReactNode {
  const origin = useDocument((document) => document.origin);
  const runs = useDocument((document) => document.runs);
  if (!origin || origin.recorded || !scene.model || !isSameSubject(origin, scene)) return null;
  const pairs = runs.flatMap((ours) => {
    const theirs = counterpart(scene.runs, ours);
    return theirs ? [{ theirs, ours }] : [];
  });
  if (runs.length === 0 || scene.runs.length === 0) return null;
  const differences = setUpDifferences(scene.model, origin.model);
  return (
    <section className="row comparison" aria-label="Rerun against the recording">
      <ul aria-live="polite">
        {pairs.slice(-MOST_PAIRS).map((pair, at) => (
          <Pair key={at} {...pair} />
        ))}
        {pairs.length === 0 && <li>Nothing was recorded with these settings.</li>}
      </ul>
      {differences.length === 0 ? (
        <p className="hint">The set-ups are the same.</p>
      ) : (
        <div>
          <table>
            <thead>
              <tr>
                <th scope="col">Set-up</th>
                <th scope="col">Recorded</th>
                <th scope="col">Here</th>
              </tr>
            </thead>
            <tbody>
              {differences.map(({ label, theirs, ours }) => (
                <tr key={label}>
                  <th scope="row">{label}</th>
                  <td>{theirs}</td>
                  <td>{ours}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <p className="hint">
            Backends and precisions round differently, which can tip a near tie between two tokens.
          </p>
        </div>
      )}
    </section>
  );
}
