import { ArrowLeft, Download, PencilLine, Presentation } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { methodOf } from '../../methods/table.ts';
import { describeMining, writeCases } from '../../share/cases/case.ts';
import { neededFiles } from '../../share/snapshot.ts';
import { changeTask, closeCase, useCases } from '../../state/cases/shelf.ts';
import { present, useTalk } from '../../state/cases/talk.ts';
import { deliberateTask } from '../../state/deliberate.ts';
import type { Received } from '../../state/share/received.ts';
import { rerunTask } from '../../state/share/rerun.ts';
import { Button } from '../controls/Button.tsx';
import { Notice, TaskFailure } from '../controls/Notice.tsx';
import { download } from '../controls/download.ts';
import { AnswerKey } from '../runs/AnswerKey.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { Comparison } from '../share/Comparison.tsx';
import { RunHere } from '../share/RunHere.tsx';
import { CaptionDialog } from './CaptionDialog.tsx';
import { Stage, StageSource } from './Stage.tsx';
import { Talk } from './Talk.tsx';

export function CaseView({ received }: { received: Received }): ReactNode {
  const { link, scene } = received;
  const caption = link.caption ?? { title: methodOf(scene.settings).label, note: '' };
  const isOwn = useCases((cases) => cases.own.some(({ id }) => id === link.caseId));
  const step = useTalk((talk) => talk.step);
  const [editing, setEditing] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const talking = step !== undefined;
  useEffect(() => {
    // The card or the talk that had the focus is gone.
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [talking]);
  if (talking) return <Talk {...{ received, caption, step }} />;

  const needs = neededFiles(scene);
  const refusal = pluginRefusal(scene.settings);
  const save = async (): Promise<void> =>
    download('case.thinktwice.json', writeCases([{ ...caption, snapshot: link.snapshot }]));
  return (
    <article className="page case-view">
      <div className="row">
        <Button variant="quiet" className="case-back" onClick={closeCase}>
          <ArrowLeft aria-hidden /> All cases
        </Button>
        <Button variant="quiet" className="push" onClick={() => setEditing(true)}>
          <PencilLine aria-hidden /> {isOwn ? 'Edit' : 'Annotate and save'}
        </Button>
        <Button variant="quiet" onClick={() => void changeTask.start(save)}>
          <Download aria-hidden /> Export
        </Button>
        <Button onClick={() => present()}>
          <Presentation aria-hidden /> Present
        </Button>
        {!refusal && <RunHere model={scene.model!} />}
      </div>
      <TaskFailure task={changeTask} />
      <TaskFailure task={rerunTask} />
      <TaskFailure task={deliberateTask} />
      {refusal ? (
        <Notice>{refusal}</Notice>
      ) : (
        needs.length > 0 && <Notice>To run it as it was, you need {needs.join(' and ')}.</Notice>
      )}
      <header className="case-head">
        <div>
          <h2 ref={heading} tabIndex={-1} className="eyebrow">
            {caption.title}
          </h2>
          <p className="case-question">{scene.question.question}</p>
          <AnswerKey question={scene.question} />
        </div>
        {caption.note && <p className="case-note">{caption.note}</p>}
      </header>
      <div className="provenance">
        <StageSource scene={scene} />
        {caption.mined && <p className="hint">{describeMining(caption.mined)}</p>}
      </div>
      {!refusal && <Comparison scene={scene} />}
      <Stage scene={scene} />
      {editing && (
        <CaptionDialog
          {...{ caption }}
          ownId={isOwn ? link.caseId : undefined}
          onClose={() => setEditing(false)}
        />
      )}
    </article>
  );
}
