import { Check, ChevronLeft, ChevronRight, Download, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef } from 'react';
import { type Trace, traceKey } from '../../retrace/format.ts';
import type { Review } from '../../retrace/review.ts';
import {
  drawSample,
  judge,
  MOST_REVIEWED,
  refreshReviews,
  REVIEW_FILE,
  reviewOf,
  reviewsTask,
  sampleTask,
  step,
  useReviews,
} from '../../state/train/review.ts';
import { useTraces } from '../../state/train/traces.ts';
import { Button } from '../controls/elements.tsx';
import { NumberField } from '../controls/fields.tsx';
import { download, DropZone } from '../controls/files.tsx';
import { FailureNotice, Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { Step } from './Step.tsx';
import { TraceBadges, TraceText } from './TracesCard.tsx';

const KEYS: Record<string, () => void> = {
  a: () => judge('accept'),
  r: () => judge('reject'),
  u: () => judge(),
  arrowleft: () => step(-1),
  arrowright: () => step(1),
};

function onKeyDown(event: KeyboardEvent): void {
  const act = KEYS[event.key.toLowerCase()];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A held key must not judge traces that nobody has read.
  if (!event.repeat || event.key.startsWith('Arrow')) act();
}

function Desk({ sample, review }: { sample: Trace[]; review: Review }): ReactNode {
  const at = useReviews((state) => state.at);
  const desk = useRef<HTMLDivElement>(null);
  useEffect(() => desk.current?.focus(), []);
  const keys = useMemo(() => sample.map(traceKey), [sample]);
  const verdicts = keys.map((key) => review.verdicts[key]);
  const count = (wanted: string): number => verdicts.filter((verdict) => verdict === wanted).length;
  const [accepted, rejected] = [count('accept'), count('reject')];
  const [trace, verdict] = [sample[at], verdicts[at]];
  return (
    <div
      className="desk stack"
      ref={desk}
      tabIndex={0}
      role="group"
      aria-label="Trace under review"
      onKeyDown={onKeyDown}
    >
      {/* A click may disable its button, which would end the keys. */}
      <div className="row" onClick={() => desk.current?.focus({ preventScroll: true })}>
        <Button className="accept" aria-pressed={verdict === 'accept'} disabled={!trace} onClick={KEYS.a}>
          <Check aria-hidden /> Accept <kbd>A</kbd>
        </Button>
        <Button className="reject" aria-pressed={verdict === 'reject'} disabled={!trace} onClick={KEYS.r}>
          <X aria-hidden /> Reject <kbd>R</kbd>
        </Button>
        <Button variant="quiet" disabled={!verdict} onClick={KEYS.u}>
          Undo <kbd>U</kbd>
        </Button>
        <span className="hint number push" role="status">
          {trace && `Trace ${at + 1} of ${sample.length} · `}
          {accepted} accepted, {rejected} rejected
        </span>
        <Button small aria-label="Previous trace" title="←" disabled={at === 0} onClick={KEYS.arrowleft}>
          <ChevronLeft aria-hidden />
        </Button>
        <Button small aria-label="Next trace" title="→" disabled={!trace} onClick={KEYS.arrowright}>
          <ChevronRight aria-hidden />
        </Button>
      </div>
      <div className="meter review-meter" aria-hidden>
        <span style={{ width: `${(100 * accepted) / sample.length}%` }} />
        <span style={{ width: `${(100 * rejected) / sample.length}%` }} />
      </div>
      {trace ? (
        <>
          <p className="prose review-question">
            {trace.question} <TraceBadges entry={trace} />
          </p>
          <TraceText entry={trace} />
        </>
      ) : (
        <div className="placeholder">
          <p>
            That was the last trace. Save the review beside the traces, and training leaves out those that you
            rejected.
          </p>
        </div>
      )}
    </div>
  );
}

const UNSAVED = {
  code: 'storage-full',
  message: 'Your latest verdicts are only in this tab. Save the review before you close it.',
} as const;

export function ReviewCard(): ReactNode {
  const { file, summary } = useTraces();
  const reviews = useReviews();
  const { sample, note } = reviews;
  useEffect(() => void refreshReviews(), []);
  const review = reviewOf(file?.name ?? '', reviews);
  return (
    <Step step={2} title="Review">
      <TaskFailure task={sampleTask} />
      <TaskFailure task={reviewsTask} />
      <FailureNotice failure={reviews.unsaved ? UNSAVED : undefined} />
      {note && <Notice>{note}</Notice>}
      {sample ? (
        <Desk {...{ sample, review }} />
      ) : (
        <div className="step-foot">
          <p className="hint">
            No filter can tell that a critique is false. Read a random sample, and accept or reject each trace
            with one key. The paper reads 1,000.
          </p>
          <Button disabled={!summary?.kept} onClick={() => void drawSample()}>
            {Object.keys(review.verdicts).length > 0 ? 'Go on reviewing' : 'Start reviewing'}
          </Button>
        </div>
      )}
      <TaskProgress task={sampleTask} label="Drawing the sample" />
      {sample && (
        <div className="row review-foot">
          <NumberField
            label="Sample size"
            whole
            min={1}
            max={MOST_REVIEWED}
            value={review.size}
            onChange={(size) => void drawSample({ size })}
          />
          <NumberField
            label="Sample seed"
            whole
            min={0}
            max={2 ** 31 - 1}
            value={review.seed}
            onChange={(seed) => void drawSample({ seed })}
          />
          <div className="push slim">
            <DropZone expected="review">Open a review</DropZone>
          </div>
          <Button onClick={() => download(REVIEW_FILE, JSON.stringify(review))}>
            <Download aria-hidden /> Save the review
          </Button>
        </div>
      )}
    </Step>
  );
}
