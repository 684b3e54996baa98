import { ChevronDown } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ReactNode, Suspense } from 'react';
import { loadTask, shortName, useModel } from '../../state/model.ts';
import { startPage, startTask } from '../../state/start.ts';
import { openTab, setPickerOpen, useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { ErrorBoundary, FailureNotice, Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { ModelPicker } from '../model/ModelPicker.tsx';
import { Opened } from '../share/Opened.tsx';
import { TABS } from '../tabs.ts';
import { LoadButton } from './LoadButton.tsx';
import { Toolbar } from './Toolbar.tsx';
import './shell.css';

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
        onClick={() => setPickerOpen(true)}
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
  return (
    <div className="page-notices">
      <TaskProgress task={loadTask} label="Loading the model" />
      <FailureNotice failure={failure ?? loss}>
        <LoadButton small label={failure?.code === 'download-failed' ? 'Resume' : 'Load again'} />
        <Button small onClick={() => setPickerOpen(true)}>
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
      <TaskFailure task={startTask} onRetry={() => void startPage()} />
    </div>
  );
}

export function App(): ReactNode {
  // A link may name a tab that this release does not have.
  const tab = useView((view) => (TABS.find(({ id }) => id === view.tab) ?? TABS[0]!).id);
  return (
    <Tabs.Root value={tab} onValueChange={openTab}>
      <header className="masthead">
        <div className="bar">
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
          <Opened />
        </ErrorBoundary>
        {TABS.map(({ id, View }) => (
          <Tabs.Content key={id} value={id} tabIndex={-1} className="tab-panel">
            <ErrorBoundary>
              <Suspense>
                <View />
              </Suspense>
            </ErrorBoundary>
          </Tabs.Content>
        ))}
      </main>
      <ModelPicker />
    </Tabs.Root>
  );
}
