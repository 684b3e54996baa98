import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import { chooseDropped, holdsModelFiles } from '../../state/local-model.ts';
import { setPickerOpen, useView } from '../../state/view.ts';
import { Dialog } from '../controls/Dialog.tsx';

const ModelForm = lazy(() => import('./ModelForm.tsx'));

/** Takes a model that is dropped outside every drop zone. */
function takeDrops(): () => void {
  const listening = new AbortController();
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;
  addEventListener('dragover', (event) => hasFiles(event) && event.preventDefault(), listening);
  addEventListener(
    'drop',
    (event) => {
      if (event.defaultPrevented || !hasFiles(event) || !holdsModelFiles(event.dataTransfer!)) return;
      event.preventDefault();
      void chooseDropped(event.dataTransfer!);
      setPickerOpen(true);
    },
    listening,
  );
  return () => listening.abort();
}

export function ModelPicker(): ReactNode {
  const open = useView((view) => view.pickerOpen);
  useEffect(takeDrops, []);
  return (
    <Dialog
      open={open}
      onOpenChange={setPickerOpen}
      title="Model"
      description="It runs on this device, and your questions never leave it. A download is kept, and resumes if it is cut off."
    >
      <Suspense>
        <ModelForm />
      </Suspense>
    </Dialog>
  );
}
