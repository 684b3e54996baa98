import { BookmarkPlus, Pickaxe } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { KIND_INFO, NOTHING_TO_MINE } from '../../share/cases/case.ts';
import { mine, mineTask, saveCases, useCases } from '../../state/cases/shelf.ts';
import { refreshLogs, useLogs } from '../../state/evaluate/logs.ts';
import { Badge } from '../controls/Badge.tsx';
import { Button } from '../controls/Button.tsx';
import { DropZone } from '../controls/DropZone.tsx';
import { FailureNotice, Notice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { CaseCards } from './CaseCard.tsx';

function Found(): ReactNode {
  const mined = useCases((cases) => cases.mined);
  if (!mined) return null;
  const { cases, tally } = mined;
  if (tally.length === 0) return <Notice>{NOTHING_TO_MINE}</Notice>;
  const saveAll = async (): Promise<void> => {
    await saveCases(cases.map(({ item }) => item));
    useCases.setState({ mined: undefined });
  };
  return (
    <>
      <div className="row" role="status">
        {tally.map(({ kind, matches, runs }) => (
          <Badge key={kind}>
            {KIND_INFO[kind].label}: {matches} of {runs}
          </Badge>
        ))}
        {cases.length > 0 && (
          <Button className="push" onClick={() => void mineTask.start(saveAll)}>
            <BookmarkPlus aria-hidden /> Save all {cases.length}
          </Button>
        )}
      </div>
      <CaseCards cases={cases} />
    </>
  );
}

export function Mining(): ReactNode {
  const listed = useLogs((logs) => logs.listed);
  const failure = mineTask.useState((task) => task.failure);
  useEffect(() => void refreshLogs(), []);
  const paths = listed.filter(({ header }) => header && !header.withoutText).map(({ path }) => path);
  return (
    <section className="stack" aria-label="Mine your logs">
      <div className="cases-head">
        <div>
          <h2>Mine your logs</h2>
          <p>
            Finds the runs of an evaluation whose grade turned. A grade can turn where the text does not, so
            read them.
          </p>
        </div>
        {paths.length > 0 && (
          <Button onClick={() => void mine(paths)}>
            <Pickaxe aria-hidden /> Mine the {paths.length === 1 ? 'log' : `${paths.length} logs`} in this
            browser
          </Button>
        )}
      </div>
      <DropZone multiple accept=".jsonl" onFiles={(files) => void mine(files)}>
        Mine logs of eval or sweep
      </DropZone>
      <TaskProgress task={mineTask} label="Reading logs" />
      <FailureNotice failure={failure} />
      <Found />
    </section>
  );
}
