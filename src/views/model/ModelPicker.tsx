import { lazy, type ReactNode, Suspense } from 'react';
import { useModel } from '../../state/model.ts';
import { openDialog, useView } from '../../state/view.ts';
import { Dialog } from '../controls/Dialog.tsx';

const ModelForm = lazy(() => import('./ModelForm.tsx'));

export function ModelPicker(): ReactNode {
  const open = useView((view) => view.dialog === 'model');
  const isServed = useModel(({ choice }) => choice.isServed);
  return (
    <Dialog
      open={open}
      onOpenChange={() => openDialog()}
      title="Model"
      description={
        isServed
          ? 'The chosen model runs on your server. Any other runs on this device.'
          : 'It runs on this device, and your questions never leave it. A download is kept, and resumes if it is cut off.'
      }
    >
      <Suspense>
        <ModelForm />
      </Suspense>
    </Dialog>
  );
}
