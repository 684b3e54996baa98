import { HardDrive } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { ErrorBoundary } from '../shell/ErrorBoundary.tsx';

const StoragePanel = lazy(async () => ({ default: (await import('./StoragePanel.tsx')).StoragePanel }));

export function StorageButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        variant="quiet"
        aria-label="Storage"
        aria-haspopup="dialog"
        title="Storage: models, offline use and your data"
        onClick={() => setOpen(true)}
      >
        <HardDrive aria-hidden />
      </Button>
      <Dialog
        open={open}
        onOpenChange={setOpen}
        title="Storage"
        description="What this browser keeps for this address. None of it is sent anywhere."
      >
        <ErrorBoundary>
          <Suspense>
            <StoragePanel />
          </Suspense>
        </ErrorBoundary>
      </Dialog>
    </>
  );
}
