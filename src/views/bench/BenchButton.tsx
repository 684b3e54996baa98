import { Gauge } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { ErrorBoundary } from '../shell/ErrorBoundary.tsx';

const BenchPanel = lazy(() => import('./BenchPanel.tsx'));

const TITLE = 'Benchmark this device';

export function BenchButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        variant="quiet"
        aria-label={TITLE}
        aria-haspopup="dialog"
        title={TITLE}
        onClick={() => setOpen(true)}
      >
        <Gauge aria-hidden />
      </Button>
      <Dialog
        open={open}
        onOpenChange={setOpen}
        title={TITLE}
        description="Times the model in the bar. Keep this tab in front and the device otherwise idle. The result is sent nowhere."
      >
        <ErrorBoundary>
          <Suspense>
            <BenchPanel />
          </Suspense>
        </ErrorBoundary>
      </Dialog>
    </>
  );
}
