import './steer.css';
import type { ReactNode } from 'react';
import type { Phase } from '../../core/run.ts';
import { TRAIT_SETTINGS } from '../../methods/table.ts';
import { deliberate } from '../../state/deliberate.ts';
import { useModel } from '../../state/model.ts';
import { useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { steeredRuns } from '../../state/steer.ts';
import { Button } from '../controls/elements.tsx';
import { CostBar } from '../deliberate/SecondThoughts.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';
import { AnswerCard } from './AnswerCard.tsx';
import { MissingDelta } from './MissingDelta.tsx';
import { deltaLabel, signed } from './labels.ts';

interface Props {
  /** How many tokens of the draft come first. */
  point: number;
  running: boolean;
  wholeDraft: Phase;
  draftTokens?: number;
}

/** Deliberate's second thoughts under `utd-steer`. They never read the draft, so one run serves every τ. */
export default function SteeredThoughts({ point, running, wholeDraft, draftTokens }: Props): ReactNode {
  const settings = useSettings();
  const { runs, partial } = useRuns();
  const delta = useDelta();
  const ready = useModel((model) => model.info !== undefined);
  const run = steeredRuns(
    [...runs, partial.steeredIfUnsure],
    settings,
    delta,
    ...TRAIT_SETTINGS.drafts,
    ...TRAIT_SETTINGS.gated,
  ).find(({ phases }) => phases.length > 1);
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
        recipe={`Starts afresh, with ${signed(settings.alpha)} × Δ added at layer ${settings.layer}.`}
        finished={run !== undefined && runs.includes(run)}
        baseline={wholeDraft}
        empty={
          <MissingDelta delta={delta} onReady={deliberate}>
            <p>There is no steered answer for these settings yet.</p>
            {ready ? (
              <Button variant="primary" onClick={deliberate}>
                Steer from here
              </Button>
            ) : (
              <LoadButton variant="plain" label="Load model and steer" onLoaded={deliberate} />
            )}
          </MissingDelta>
        }
        {...{ run, running }}
      />
      {answer && (
        <CostBar
          costs={[point, pair, answer.tokens.length]}
          names={['draft', 'pair', 'steered']}
          baseline={draftTokens}
        />
      )}
    </>
  );
}
