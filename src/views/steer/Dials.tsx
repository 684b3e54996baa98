import type { ReactNode } from 'react';
import type { Run } from '../../core/run.ts';
import { useModel } from '../../state/model.ts';
import { useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { steeredRuns, turnDials } from '../../state/steer.ts';
import { Slider } from '../controls/fields.tsx';
import { markOf } from '../runs/grades.tsx';

const MOST_ALPHA = 5;

/** Where along α there are answers already, and whether they were right. */
function AlphaMarks({ runs }: { runs: Run[] }): ReactNode {
  return (
    <div className="alpha-marks" aria-hidden>
      {runs.map(({ settings: { alpha }, grade }, at) => {
        const { Icon, tone } = markOf(grade);
        return <Icon key={at} className={tone} style={{ left: `${50 + (50 * alpha) / MOST_ALPHA}%` }} />;
      })}
    </div>
  );
}

export function Dials(): ReactNode {
  const settings = useSettings();
  const delta = useDelta();
  const runs = useRuns((state) => state.runs);
  const origin = useRuns((state) => state.origin);
  const loaded = useModel((model) => model.info);
  const layers = (loaded ?? origin?.model)?.layers;
  if (!layers) return null;
  // With no model to ask, the sliders keep to what was recorded.
  const stops = (dial: 'layer' | 'alpha'): number[] | undefined =>
    loaded
      ? undefined
      : steeredRuns(runs, settings, delta, 'layer', 'alpha')
          .map((run) => run.settings[dial])
          .sort((a, b) => a - b);
  return (
    <section className="card steer-dials" aria-label="Steering">
      <Slider
        label="Layer"
        hint={`The block whose output gets the vector, of ${layers} counted from 0.`}
        paper="16 of 32"
        value={settings.layer}
        min={0}
        max={layers - 1}
        stops={stops('layer')}
        onChange={(layer) => turnDials({ layer })}
      >
        <div className="alpha-marks" />
      </Slider>
      <Slider
        label="Strength α"
        hint="How much of Δ is added; below 0 steers away from reflection. Marks show the answers so far: right, wrong or none."
        paper="1"
        value={settings.alpha}
        min={-MOST_ALPHA}
        max={MOST_ALPHA}
        step={0.25}
        stops={stops('alpha')}
        onChange={(alpha) => turnDials({ alpha })}
      >
        <AlphaMarks runs={steeredRuns(runs, settings, delta, 'alpha')} />
      </Slider>
    </section>
  );
}
