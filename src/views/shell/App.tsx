import { ChevronDown, Gauge, HardDrive, type LucideIcon, Share2, SunMoon } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ComponentType, lazy, type ReactNode, Suspense, useLayoutEffect } from 'react';
import { useDocument } from '../../state/document/store.ts';
import { keepTask } from '../../state/kept.ts';
import { loadTask, shortName, useModel } from '../../state/model.ts';
import { addressTask } from '../../state/share/history.ts';
import { startPage, startTask } from '../../state/start.ts';
import { type DialogName, openDialog, openTab, useView } from '../../state/view.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { ImportStatus } from '../controls/files.tsx';
import { ErrorBoundary, FailureNotice, Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { DeliberateTab } from '../deliberate/DeliberateTab.tsx';
import { ModelPicker } from '../model/ModelPicker.tsx';
import { LoadButton } from './LoadButton.tsx';
import { UndoNotice } from './UndoNotice.tsx';
import './shell.css';

const BenchPanel = lazy(() => import('../bench/BenchPanel.tsx'));
const OpenedBanner = lazy(() => import('../share/OpenedBanner.tsx'));
const ShareDialog = lazy(() => import('../share/ShareDialog.tsx'));
const StoragePanel = lazy(() => import('../storage/StoragePanel.tsx'));

interface PanelProps {
  name: DialogName;
  Icon: LucideIcon;
  title: string;
  tooltip?: string;
  description: string;
  children: ReactNode;
}

/** Opens a dialog whose content loads then. */
function PanelButton({ name, Icon, title, tooltip = title, description, children }: PanelProps): ReactNode {
  const open = useView(({ dialog }) => dialog === name);
  return (
    <>
      <Button
        variant="quiet"
        aria-label={title}
        aria-haspopup="dialog"
        title={tooltip}
        onClick={() => openDialog(name)}
      >
        <Icon aria-hidden />
      </Button>
      <Dialog {...{ open, title, description }} onOpenChange={() => openDialog()}>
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

function Toolbar(): ReactNode {
  const sharing = useView(({ dialog }) => dialog === 'share');
  const theme = useView((view) => view.theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme ?? 'system';
  }, [theme]);
  return (
    <div className="bar-tools">
      <PanelButton
        name="bench"
        Icon={Gauge}
        title="Benchmark this device"
        description="Times the model in the bar. Keep this tab in front and the device otherwise idle. The result is sent nowhere."
      >
        <BenchPanel />
      </PanelButton>
      <Button variant="quiet" aria-haspopup="dialog" onClick={() => openDialog('share')}>
        <Share2 aria-hidden /> Share
      </Button>
      <Suspense>{sharing && <ShareDialog onClose={() => openDialog()} />}</Suspense>
      <PanelButton
        name="storage"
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

/** The page's tabs, in order. All but the first load when they are opened. */
const TABS: { id: string; label: string; View: ComponentType }[] = [
  { id: 'deliberate', label: 'Deliberate', View: DeliberateTab },
  { id: 'steer', label: 'Steer', View: lazy(() => import('../steer/SteerTab.tsx')) },
  { id: 'evaluate', label: 'Evaluate', View: lazy(() => import('../evaluate/EvaluateTab.tsx')) },
  { id: 'cases', label: 'Cases', View: lazy(() => import('../cases/CasesTab.tsx')) },
  { id: 'train', label: 'Train', View: lazy(() => import('../train/TrainTab.tsx')) },
];

/** The model, backend and precision really in use. */
function ModelBar(): ReactNode {
  const { info, choice, started } = useModel();
  const loading = loadTask.useState((task) => task.running);
  const name = info?.name ?? (loading && started ? started : choice).id;
  const idle = loading ? 'loading' : 'not loaded';
  return (
    <div className="model-bar">
      <button
        type="button"
        className="model-chip"
        aria-haspopup="dialog"
        title={info?.device}
        onClick={() => openDialog('model')}
      >
        <span className={`model-light ${info ? 'ready' : ''} ${loading ? 'loading' : ''}`} />
        <span className="visually-hidden">Model: </span>
        <span className="model-name">
          {shortName(name)}
          {info?.adapter && ' + adapter'}
        </span>{' '}
        <span className="model-facts">{info ? `${info.backend} · ${info.weights}` : idle}</span>
        <ChevronDown aria-hidden />
      </button>
      {!info && !loading && <LoadButton label="Load" variant="plain" />}
    </div>
  );
}

/** What concerns every tab: a model that is loading, failed to load, or was lost. */
function PageNotices(): ReactNode {
  const loss = useModel((model) => model.loss);
  const notes = useModel((model) => model.info && model.notes);
  const failure = loadTask.useState((task) => task.failure);
  // These dialogs take files, and say themselves what came of them.
  const hasDialog = useView(
    ({ dialog }) => dialog === 'model' || dialog === 'questions' || dialog === 'storage',
  );
  return (
    <div className="page-notices">
      <TaskProgress task={loadTask} label="Loading the model" />
      <FailureNotice failure={failure ?? loss}>
        <LoadButton small label={failure?.code === 'download-failed' ? 'Resume' : 'Load again'} />
        <Button small onClick={() => openDialog('model')}>
          Change model
        </Button>
      </FailureNotice>
      {notes && notes.length > 0 && (
        <Notice
          action={
            <Button small onClick={() => useModel.setState({ notes: [] })}>
              Dismiss
            </Button>
          }
        >
          {notes.join(' ')}
        </Notice>
      )}
      <UndoNotice />
      {!hasDialog && <ImportStatus />}
      <TaskFailure task={addressTask} closable />
      <TaskFailure task={keepTask} closable />
      <TaskFailure task={startTask} onRetry={() => void startPage()} />
    </div>
  );
}

export function App(): ReactNode {
  // A link may name a tab that this release does not have.
  const tab = useView((view) => (TABS.find(({ id }) => id === view.tab) ?? TABS[0]!).id);
  const opening = useDocument((document) => document.opening);
  return (
    <Tabs.Root value={tab} onValueChange={openTab}>
      <header className="masthead">
        <div className="row bar">
          <h1 className="wordmark">
            think<em>twice</em>
          </h1>
          <Tabs.List className="tabs" aria-label="Views">
            {TABS.map(({ id, label }) => (
              <Tabs.Trigger key={id} value={id}>
                {label}
              </Tabs.Trigger>
            ))}
          </Tabs.List>
          <ModelBar />
          <Toolbar />
        </div>
        <PageNotices />
      </header>
      <main>
        <ErrorBoundary>
          <Suspense>{opening && tab !== 'cases' && <OpenedBanner opening={opening} />}</Suspense>
        </ErrorBoundary>
        {TABS.map(({ id, View }) => (
          <Tabs.Content key={id} value={id} tabIndex={-1} className="tab-panel">
            <ErrorBoundary>
              <Suspense>
                {/* What a view holds for one document, such as a half-typed prompt, is not another's. */}
                <View key={id === 'cases' ? undefined : opening?.id} />
              </Suspense>
            </ErrorBoundary>
          </Tabs.Content>
        ))}
      </main>
      <ModelPicker />
    </Tabs.Root>
  );
}
