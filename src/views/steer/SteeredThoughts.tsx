import './steer.css';
import type { ReactNode } from 'react';
import { describeLayers } from '../../core/layers.ts';
import type { Phase } from '../../core/run.ts';
import { TRAIT_SETTINGS } from '../../methods/table.ts';
import { deliberate } from '../../state/deliberate.ts';
import { shownDocument, useDocument } from '../../state/document/store.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { steeredRuns } from '../../state/steer.ts';
import { carriesOn, steersAfter } from '../../steering/after-halt.ts';
import { CostBar } from '../deliberate/SecondThoughts.tsx';
import { RunButton } from '../runs/RunButton.tsx';
import { AnswerCard } from './AnswerCard.tsx';
import { MissingDelta } from './MissingDelta.tsx';
import { deltaLabel, signed } from './labels.ts';

interface Props {
  /** How many tokens of the draft come first. */
  point: number;
  running: boolean;
  wholeDraft: Phase;
  draftTokens?: number;
  signalTokens: number;
}

/** Deliberate's second thoughts under `utd-steer`. Unless they carry the draft on, one run serves every τ. */
export default function SteeredThoughts({
  point,
  running,
  wholeDraft,
  draftTokens,
  signalTokens,
}: Props): ReactNode {
  const settings = useSettings();
  const { runs, partial } = useDocument((document) => document);
  const delta = useDelta();
  const run = steeredRuns(
    [...runs, partial.steeredIfUnsure],
    settings,
    delta,
    ...TRAIT_SETTINGS.drafts,
    ...TRAIT_SETTINGS.gated,
  ).find((each) => steersAfter(each, point));
  const [draft, answer] = run?.phases ?? [];
  const charged = run?.steering?.chargedTokens ?? 0;
  // A prompted draft is the start of the pair's first answer, so halting it sooner saves nothing.
  const pair =
    charged > 0 && settings.protocol === 'prompted' ? charged + draft!.tokens.length - point : charged;
  return (
    <>
      <AnswerCard
        highlight="var(--accent)"
        title="Steered answer"
        step={2}
        source={deltaLabel(delta)}
        recipe={`${carriesOn(settings) ? 'Carries on from the halt' : 'Starts afresh'}, with ${signed(settings.alpha)} × Δ added at ${describeLayers(settings)}.`}
        finished={run !== undefined && runs.includes(run)}
        baseline={wholeDraft}
        empty={
          <MissingDelta delta={delta} onReady={() => deliberate(shownDocument())}>
            <p>There is no steered answer for these settings yet.</p>
            <RunButton label="Steer from here" loadLabel="Load model and steer" onRun={deliberate} />
          </MissingDelta>
        }
        {...{ run, running }}
      />
      {answer && (
        <CostBar
          costs={[point, pair, answer.tokens.length]}
          names={['draft', 'pair', 'steered']}
          baseline={draftTokens}
          signalTokens={signalTokens}
        />
      )}
    </>
  );
}
