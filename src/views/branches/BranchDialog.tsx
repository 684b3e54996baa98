import { type ReactNode, useEffect, useState } from 'react';
import { sentenceAround } from '../../belief/checkpoints.ts';
import { hasBelief } from '../../belief/curve.ts';
import { type Fork, pathTo, replyAlong, rootPhase } from '../../branching/tree.ts';
import { isSameModel } from '../../core/model-info.ts';
import { MAX_PREFILL_LENGTH, MAX_SAMPLES, withMethodDefaults } from '../../core/settings.ts';
import { checkPrefill } from '../../methods/settings.ts';
import { cutAfter } from '../../prompting/turn.ts';
import { addBranch, addDraws, alternativesOf, type Spot } from '../../state/branches.ts';
import { shownDocument, useDocument, useRunner } from '../../state/document/store.ts';
import { shortName } from '../../state/model.ts';
import { openExample } from '../../state/recording.ts';
import { createTask } from '../../state/task.ts';
import { type Failure, failureOf } from '../../worker/job.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { Field, NumberField } from '../controls/fields.tsx';
import { FailureNotice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { formatPercent, tokenLabel } from '../runs/format.ts';
import { RunButton } from '../runs/RunButton.tsx';
import './branches.css';

const TOKENS_AROUND = 18;
const DEFAULT_SAMPLES = 8;

const alternativesTask = createTask();

/** The ways on from a token: another token, the user's words, the end of the thinking, or many samples. */
export default function BranchDialog({ spot, onClose }: { spot: Spot; onClose: () => void }): ReactNode {
  const { root, parent, at } = spot;
  const branches = useDocument((document) => document.branches);
  const reply = replyAlong(rootPhase(root), pathTo(branches, parent));
  const { tokens } = reply;
  const runner = useRunner();
  const isFirstScreen = useDocument(({ origin }) => origin?.searched !== undefined);
  const isReady = isSameModel(root.run.model, runner);
  const [top, setTop] = useState(tokens[at]?.top);
  const [typed, setTyped] = useState('Wait,');
  const [count, setCount] = useState(DEFAULT_SAMPLES);
  const [fault, setFault] = useState<Failure>();
  const lacksTop = !top && at < tokens.length;
  useEffect(() => {
    if (!lacksTop || !isReady) return;
    void alternativesTask.start(async ({ signal }) =>
      setTop(await alternativesOf(shownDocument(), spot, signal)),
    );
    return alternativesTask.cancel;
  }, [lacksTop, isReady, spot]);

  const textOf = (from: number, to: number): string =>
    tokens
      .slice(Math.max(0, from), to)
      .map(({ text }) => text)
      .join('');
  const branch = (name: string, fork: Omit<Fork, 'at'>): void => {
    addBranch(shownDocument(), spot, name, fork);
    onClose();
  };
  const force = (): void => {
    try {
      checkPrefill(typed, 'The continuation');
    } catch (error) {
      return setFault(failureOf(error));
    }
    // Typed words take the place of the token's, and so keep the space before it.
    const space = /^[\p{L}\p{N}]/u.test(typed) ? /^\s*/.exec(tokens[at]?.text ?? '')![0] : '';
    branch(`“${typed.trim()}”`, { text: space + typed });
  };
  const sentence = sentenceAround(reply, at);
  const draw = (name: string, points: number[]): void => {
    addDraws(shownDocument(), spot, name, points, count);
    onClose();
  };

  return (
    <Dialog
      open
      onOpenChange={onClose}
      title={`Branch at token ${at + 1}`}
      description="The text before this token stays. The model carries on after what you put in its place."
    >
      <p className="prose branch-context">
        {at > TOKENS_AROUND && '… '}
        {textOf(at - TOKENS_AROUND, at)}
        <mark>{tokens[at]?.text}</mark>
        <span className="ghost">{textOf(at + 1, at + TOKENS_AROUND / 2)}</span>
      </p>
      {!isReady && (
        <div className="row">
          <p className="hint">Branching needs the model that wrote this text.</p>
          {isFirstScreen ? (
            <Button onClick={() => void openExample().then(onClose)}>
              Rerun it on {shortName(root.run.model.name)}…
            </Button>
          ) : runner ? (
            <p className="hint">Another is loaded: run the question, then pick a token again.</p>
          ) : (
            <RunButton label="Load" loadLabel="Load the model" onRun={() => {}} />
          )}
        </div>
      )}
      <fieldset className="stack branch-ways" disabled={!isReady}>
        <div className="field" role="group" aria-label="Take another token">
          <div className="field-head">
            <strong>Take another token</strong>
          </div>
          <div className="branch-tokens">
            {top?.map(({ id, text, logp }) => (
              <Button
                key={id}
                disabled={text === tokens[at]!.text}
                onClick={() => branch(`“${text.trim() || tokenLabel(text)}”`, { token: id })}
              >
                <code>{tokenLabel(text)}</code>{' '}
                <span className="hint number">{formatPercent(Math.exp(logp))}</span>
              </Button>
            ))}
          </div>
          {!top && !isReady && <p className="hint">This run was stored without its alternatives.</p>}
          <TaskProgress task={alternativesTask} label="Writing the text again, up to this token" />
          <TaskFailure task={alternativesTask} />
        </div>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            force();
          }}
        >
          <Field
            label="Or write your own"
            hint={`Up to ${MAX_PREFILL_LENGTH.toLocaleString('en')} characters, which are drawn as forced.`}
          >
            {(attributes) => (
              <div className="branch-own">
                <input
                  className="input"
                  value={typed}
                  onChange={({ target }) => setTyped(target.value)}
                  {...attributes}
                />
                <Button type="submit" variant="primary">
                  Carry on
                </Button>
                {cutAfter(reply, at).thinking?.closed === false && (at > 0 || reply.forced) && (
                  <Button onClick={() => branch('End of thinking', { endsThinking: true })}>
                    End the thinking here
                  </Button>
                )}
              </div>
            )}
          </Field>
          <FailureNotice failure={fault} />
        </form>
        {reply.kind !== 'critique' && hasBelief(root.run.question) && (
          <div className="branch-draws">
            <NumberField label="Samples" whole min={1} max={MAX_SAMPLES} value={count} onChange={setCount} />
            <Button onClick={() => draw('Samples', [at])}>Resample from here</Button>
            <Button onClick={() => draw('A sentence’s effect', [sentence.from, sentence.to])}>
              Before and after this sentence
            </Button>
            <p className="hint">
              Draws at temperature {withMethodDefaults(root.run.settings).sampleTemperature}, and shows how
              the answers divide. The difference between before and after is the sentence’s effect.
            </p>
          </div>
        )}
      </fieldset>
    </Dialog>
  );
}
