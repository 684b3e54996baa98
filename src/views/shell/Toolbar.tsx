import { Gauge, HardDrive, type LucideIcon, Share2, SunMoon } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useLayoutEffect, useState } from 'react';
import { useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { ErrorBoundary } from '../controls/notices.tsx';

const BenchPanel = lazy(() => import('../bench/BenchPanel.tsx'));
const ShareDialog = lazy(() => import('../share/ShareDialog.tsx'));
const StoragePanel = lazy(() => import('../storage/StoragePanel.tsx'));

interface PanelProps {
  Icon: LucideIcon;
  title: string;
  tooltip?: string;
  description: string;
  children: ReactNode;
}

/** Opens a dialog whose content loads then. */
function PanelButton({ Icon, title, tooltip = title, description, children }: PanelProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        variant="quiet"
        aria-label={title}
        aria-haspopup="dialog"
        title={tooltip}
        onClick={() => setOpen(true)}
      >
        <Icon aria-hidden />
      </Button>
      <Dialog {...{ open, title, description }} onOpenChange={setOpen}>
        <ErrorBoundary>
          <Suspense>{children}</Suspense>
        </ErrorBoundary>
      </Dialog>
    </>
  );
}

function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (useView.getState().theme ?? system) === 'dark' ? 'light' : 'dark';
  useView.setState({ theme: next === system ? undefined : next });
}

export function Toolbar(): ReactNode {
  const [sharing, setSharing] = useState(false);
  const theme = useView((view) => view.theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme ?? 'system';
  }, [theme]);
  return (
    <div className="bar-tools">
      <PanelButton
        Icon={Gauge}
        title="Benchmark this device"
        description="Times the model in the bar. Keep this tab in front and the device otherwise idle. The result is sent nowhere."
      >
        <BenchPanel />
      </PanelButton>
      <Button variant="quiet" aria-haspopup="dialog" onClick={() => setSharing(true)}>
        <Share2 aria-hidden /> Share
      </Button>
      <Suspense>{sharing && <ShareDialog onClose={() => setSharing(false)} />}</Suspense>
      <PanelButton
        Icon={HardDrive}
        title="Storage"
        tooltip="Storage: models, offline use and your data"
        description="What this browser keeps for this address. None of it is sent anywhere."
      >
        <StoragePanel />
      </PanelButton>
      <Button
        variant="quiet"
        aria-label="Switch between light and dark"
        title="Light or dark"
        onClick={switchTheme}
      >
        <SunMoon aria-hidden />
      </Button>
    </div>
  );
}
