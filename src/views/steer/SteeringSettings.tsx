import type { ReactNode } from 'react';
import { useModel } from '../../state/model.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { NumberField } from '../controls/NumberField.tsx';
import { SourceSettings } from './SourceSettings.tsx';

/** Steering, for the rail of a tab that has no sliders for it. */
export default function SteeringSettings({ withDials = true }: { withDials?: boolean }): ReactNode {
  const { layer, alpha } = useSettings();
  const depth = useModel((model) => model.info?.layers ?? 1000);
  return (
    <>
      <SourceSettings withControls={false} />
      {withDials && (
        <div className="two-fields">
          <NumberField
            label="Layer"
            paper="16 of 32"
            whole
            min={0}
            max={depth - 1}
            value={layer}
            onChange={(value) => changeSettings({ layer: value })}
          />
          <NumberField
            label="Strength α"
            paper="1"
            min={-100}
            max={100}
            value={alpha}
            onChange={(value) => changeSettings({ alpha: value })}
          />
        </div>
      )}
    </>
  );
}
