import { ArrowRight, BookmarkPlus, Download, Pickaxe, Presentation } from 'lucide-react';
import { type ReactNode, useEffect, useMemo } from 'react';
import { methodOf } from '../../methods/table.ts';
import { describeOrigin, KIND_INFO, NOTHING_TO_MINE, writeCases } from '../../share/cases/case.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import { unpackScene } from '../../share/snapshot.ts';
import {
  changeTask,
  galleryTask,
  listOwn,
  loadGallery,
  mine,
  mineTask,
  openCase,
  ownTask,
  saveCases,
  useCases,
} from '../../state/cases/store.ts';
import { mainRun, present } from '../../state/cases/talk.ts';
import { useDocument } from '../../state/document/store.ts';
import { refreshLogs, useLogs } from '../../state/evaluate/logs.ts';
import { shortName, useWorkerRead } from '../../state/model.ts';
import { BUILT_IN_LABEL } from '../../tasks/built-in.ts';
import { Badge, Button } from '../controls/elements.tsx';
import { download, DropZone } from '../controls/files.tsx';
import { FailureNotice, Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { CaseView } from './CaseView.tsx';
import '../runs/runs.css';
import '../steer/steer.css';
import './cases.css';

function CaseCard({ entry }: { entry: StoredCase }): ReactNode {
  const { title, note, mined, snapshot } = entry.item;
  const scene = useMemo(() => unpackScene(snapshot), [snapshot]);
  const { model, question, settings } = scene;
  const run = mainRun(scene);
  const branched = scene.branches?.length === 1 && scene.branches[0]!.grade;
  const [initialGrade, grade] = branched ? [run.grade, branched] : [run.initialGrade, run.grade];
  const origin = describeOrigin(mined, settings);
  return (
    <li className="card case-card">
      <p className="eyebrow">
        {methodOf(settings).label} · {shortName(model!.name)}
      </p>
      <h3>
        <button type="button" onClick={() => openCase(entry)}>
          {title}
        </button>
      </h3>
      <p className="case-card-question">{question.question}</p>
      <p className="case-card-note">{note}</p>
      <p className="row case-card-grades">
        {initialGrade && initialGrade.answer !== grade?.answer && (
          <>
            <GradeBadges grade={initialGrade} question={question} />
            <ArrowRight role="img" aria-label="then" />
          </>
        )}
        <GradeBadges grade={grade} question={question} />
      </p>
      {origin && <p className="hint">{origin}</p>}
    </li>
  );
}

function CaseCards({ cases }: { cases: StoredCase[] }): ReactNode {
  return (
    cases.length > 0 && (
      <ul className="case-cards">
        {cases.map((entry, at) => (
          <CaseCard key={at} entry={entry} />
        ))}
      </ul>
    )
  );
}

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

function Mining(): ReactNode {
  const listed = useLogs((logs) => logs.listed);
  useEffect(() => void refreshLogs(), []);
  const paths = listed.filter(({ header }) => header && !header.withoutText).map(({ path }) => path);
  return (
    <section className="stack" aria-label="Mine your logs">
      <div className="row cases-head">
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
      <DropZone expected="log" onExpected={mine}>
        Mine logs of eval or sweep
      </DropZone>
      <TaskProgress task={mineTask} label="Reading logs" />
      <TaskFailure task={mineTask} closable />
      <Found />
    </section>
  );
}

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
      <div className="row cases-head">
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
      <TaskFailure task={changeTask} closable />
      {faults.map((message, at) => (
        <FailureNotice key={at} failure={{ code: 'damaged-file', message }} />
      ))}
      <CaseCards cases={own} />
      <DropZone expected="cases">Import a file of cases</DropZone>
    </section>
  );
}

function CaseLists(): ReactNode {
  const gallery = useCases((cases) => cases.gallery);
  return (
    <div className="page case-lists">
      <section className="stack" aria-label="Gallery">
        <div className="row cases-head">
          <div>
            <h2>When a second thought helps, and when it hurts</h2>
            <p>
              Real runs on {BUILT_IN_LABEL} questions, with no word of a reply changed. They need no model.
              Each was picked to show that something can happen, not how often it does.
            </p>
          </div>
          <PresentAll cases={gallery} label="Present the gallery" />
        </div>
        <TaskFailure task={galleryTask} onRetry={() => void loadGallery()} />
        <CaseCards cases={gallery} />
      </section>
      <OwnCases />
      <Mining />
    </div>
  );
}

export default function CasesTab(): ReactNode {
  const opening = useDocument((document) => document.opening);
  useWorkerRead(loadGallery);
  useWorkerRead(listOwn);
  return opening ? <CaseView opening={opening} /> : <CaseLists />;
}
