import './shell.css';
import { Tabs } from 'radix-ui';
import { type ReactNode, Suspense } from 'react';
import { openTab, useView } from '../../state/view.ts';
import { BenchButton } from '../bench/BenchButton.tsx';
import { Opened } from '../share/Opened.tsx';
import { ShareButton } from '../share/ShareButton.tsx';
import { ModelPicker } from '../model/ModelPicker.tsx';
import { StorageButton } from '../storage/StorageButton.tsx';
import { TABS } from '../tabs.ts';
import { ErrorBoundary } from './ErrorBoundary.tsx';
import { ModelBar } from './ModelBar.tsx';
import { PageNotices } from './PageNotices.tsx';
import { ThemeButton } from './ThemeButton.tsx';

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
          <div className="bar-tools">
            <BenchButton />
            <ShareButton />
            <StorageButton />
            <ThemeButton />
          </div>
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
