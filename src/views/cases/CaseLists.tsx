import { Download, Presentation } from 'lucide-react';
import type { ReactNode } from 'react';
import { writeCases } from '../../share/cases/case.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import {
  changeTask,
  galleryTask,
  importCases,
  loadGallery,
  ownTask,
  useCases,
} from '../../state/cases/shelf.ts';
import { present } from '../../state/cases/talk.ts';
import { BUILT_IN_LABEL } from '../../tasks/built-in.ts';
import { Button } from '../controls/Button.tsx';
import { DropZone } from '../controls/DropZone.tsx';
import { FailureNotice, TaskFailure } from '../controls/Notice.tsx';
import { download } from '../controls/download.ts';
import { CaseCards } from './CaseCard.tsx';
import { Mining } from './Mining.tsx';

function PresentAll({ cases, label }: { cases: StoredCase[]; label: string }): ReactNode {
  return (
    cases[0] && (
      <Button onClick={() => present(cases[0])}>
        <Presentation aria-hidden /> {label}
      </Button>
    )
  );
}

function OwnCases(): ReactNode {
  const { own, faults } = useCases();
  const save = async (): Promise<void> =>
    download('cases.thinktwice.json', writeCases(own.map(({ item }) => item)));
  return (
    <section className="stack" aria-label="Your cases">
      <div className="cases-head">
        <div>
          <h2>Your cases</h2>
          <p>They stay in this browser. Save one from Share in Deliberate or Steer, or mine your logs.</p>
        </div>
        {own.length > 0 && (
          <Button onClick={() => void changeTask.start(save)}>
            <Download aria-hidden /> Export all
          </Button>
        )}
        <PresentAll cases={own} label="Present yours" />
      </div>
      <TaskFailure task={ownTask} />
      <TaskFailure task={changeTask} />
      {faults.map((message, at) => (
        <FailureNotice key={at} failure={{ code: 'damaged-file', message }} />
      ))}
      <CaseCards cases={own} />
      <DropZone multiple accept=".json" onFiles={(files) => void changeTask.start(() => importCases(files))}>
        Import a file of cases
      </DropZone>
    </section>
  );
}

export function CaseLists(): ReactNode {
  const gallery = useCases((cases) => cases.gallery);
  const failure = galleryTask.useState((task) => task.failure);
  return (
    <div className="page case-lists">
      <section className="stack" aria-label="Gallery">
        <div className="cases-head">
          <div>
            <h2>When a second thought helps, and when it hurts</h2>
            <p>
              Real runs on the built-in, {BUILT_IN_LABEL} questions, with no word changed. They need no model.
              Each was picked to show that something can happen, not how often it does.
            </p>
          </div>
          <PresentAll cases={gallery} label="Present the gallery" />
        </div>
        <FailureNotice failure={failure} onRetry={() => void loadGallery()} />
        <CaseCards cases={gallery} />
      </section>
      <OwnCases />
      <Mining />
    </div>
  );
}
