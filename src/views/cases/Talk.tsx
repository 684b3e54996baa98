import { ChevronLeft, ChevronRight, Maximize, X } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { type Caption, describeOrigin } from '../../share/cases/case.ts';
import { endTalk, stepTalk, talkSteps } from '../../state/cases/talk.ts';
import type { Opening } from '../../state/document/store.ts';
import { Button } from '../controls/elements.tsx';
import { AnswerKey } from '../runs/grades.tsx';
import { Stage, StageSource } from './Stage.tsx';
import './talk.css';

/** A presenter's remote sends Page Up and Page Down. */
const STEP_KEYS: Record<string, 1 | -1> = { ArrowRight: 1, PageDown: 1, ' ': 1, ArrowLeft: -1, PageUp: -1 };

function toggleFullScreen(): void {
  const change = document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen();
  // A browser may refuse, and the talk goes on in the window.
  change.catch(() => undefined);
}

/** A slider that was dragged keeps its arrows, but never the remote's keys. */
function takeKey(event: KeyboardEvent<HTMLElement>): void {
  const { key, altKey, ctrlKey, metaKey, currentTarget } = event;
  const target = event.target as HTMLElement;
  // React also passes on the keys of a dialog that lies over the talk.
  if (altKey || ctrlKey || metaKey || !currentTarget.contains(target)) return;
  const keeper = key.startsWith('Arrow')
    ? 'input, [role=slider], .draft-text'
    : { ' ': 'button, input', f: 'input:not([type=range], [type=radio], [type=checkbox])' }[key];
  if (keeper && target.matches(keeper)) return;
  if (key === 'f') toggleFullScreen();
  const by = STEP_KEYS[key];
  if (!by) return;
  event.preventDefault();
  event.stopPropagation();
  currentTarget.focus();
  stepTalk(by);
}

export function Talk({
  opening,
  caption,
  step,
}: {
  opening: Opening;
  caption: Caption;
  step: number;
}): ReactNode {
  const { scene } = opening;
  const steps = talkSteps(opening);
  const { shows } = steps[step] ?? steps[0]!;
  const screen = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const gone = new AbortController();
    addEventListener('popstate', endTalk, gone);
    return () => gone.abort();
  }, []);
  useEffect(() => {
    const body = screen.current?.querySelector('.talk-body');
    const answers = [...(body?.querySelectorAll('.phase:has(.prose)') ?? [])];
    body?.scrollTo(0, 0);
    // What a step reveals may lie below the window: a critique under its draft, or anything on a phone.
    for (const revealed of [answers.at(shows === 'first' ? 0 : -1), body?.querySelector('.case-note')])
      revealed?.scrollIntoView({ block: 'nearest' });
  }, [shows, step, scene]);
  return (
    <Dialog.Root open onOpenChange={endTalk}>
      <Dialog.Portal>
        <Dialog.Content
          ref={screen}
          className="talk"
          data-shows={shows}
          onKeyDownCapture={takeKey}
          onOpenAutoFocus={(event) => {
            event.preventDefault();
            screen.current?.focus();
          }}
        >
          <div className="talk-body" tabIndex={0}>
            <div className="talk-head">
              <Dialog.Title className="eyebrow">{caption.title}</Dialog.Title>
              <Dialog.Description className="case-question">{scene.question.question}</Dialog.Description>
              <AnswerKey question={scene.question} />
            </div>
            {shows !== 'question' && <Stage scene={scene} />}
            {shows === 'note' && <p className="case-note">{caption.note}</p>}
          </div>
          <div className="talk-foot row">
            <StageSource scene={scene} />
            <span className="hint">{describeOrigin(caption.mined, scene.settings)}</span>
            <span className="hint number push" role="status">
              Step {step + 1} of {steps.length}
            </span>
            <Button
              variant="quiet"
              aria-label="Previous step"
              title="← or Page Up"
              onClick={() => stepTalk(-1)}
            >
              <ChevronLeft aria-hidden />
            </Button>
            <Button
              variant="quiet"
              aria-label="Next step"
              title="→, Space or Page Down"
              onClick={() => stepTalk(1)}
            >
              <ChevronRight aria-hidden />
            </Button>
            {document.fullscreenEnabled && (
              <Button variant="quiet" aria-label="Full screen" title="F" onClick={toggleFullScreen}>
                <Maximize aria-hidden />
              </Button>
            )}
            <Button variant="quiet" aria-label="End the presentation" title="Esc" onClick={endTalk}>
              <X aria-hidden />
            </Button>
          </div>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
