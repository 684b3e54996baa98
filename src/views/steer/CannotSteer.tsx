import type { ReactNode } from 'react';
import { withoutFloat16 } from '../../models/model-id.ts';
import { chooseModel, useModel } from '../../state/model.ts';
import { setPickerOpen } from '../../state/view.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';

/** Stands in for the steering controls while a model runs on WebLLM. */
export function CannotSteer({ model }: { model: string }): ReactNode {
  const twin = useModel(
    ({ catalog }) => catalog.find(({ id }) => withoutFloat16(id) === withoutFloat16(model))?.onMainEngine,
  );
  const offer = (): void => {
    if (twin) void chooseModel({ id: twin });
    setPickerOpen(true);
  };
  return (
    <div className="page">
      <div className="page-body">
        <Notice
          action={
            <Button onClick={offer}>
              {twin ? 'Choose this model on the main engine' : 'Choose another model'}
            </Button>
          }
        >
          <strong>Steering is off.</strong> This model runs on WebLLM, whose compiled kernels give no access
          to hidden states.
        </Notice>
      </div>
    </div>
  );
}
