/** How the answers of samples divide and, from before and after a sentence, what that sentence changed. */
import { uniqBy } from 'es-toolkit/array';
import { greatest, groups, mean, sort } from 'd3-array';
import { type ReactNode, use } from 'react';
import { answerColour, ON_ANSWER } from '../../belief/bands.ts';
import { type AnswerKey, answerKey, rightKey } from '../../belief/curve.ts';
import { answersIn } from '../../belief/words.ts';
import type { Draw, Sample } from '../../branching/tree.ts';
import type { Question } from '../../core/question.ts';
import type { Phase } from '../../core/run.ts';
import { rateDifference, wilson } from '../../report/stats/estimate.ts';
import { Disclosure } from '../controls/elements.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { KnownAnswers } from '../runs/Replies.tsx';

const keyOf = ({ grade: { answer, correct } }: Sample): AnswerKey | undefined =>
  answer === null ? undefined : answerKey({ answer, correct });

const points = (share: number): string => `${share < 0 ? '−' : '+'}${Math.abs(Math.round(100 * share))}`;

export function Draws({
  draws,
  reply,
  question,
}: {
  draws: Draw[];
  reply: Phase;
  question: Question;
}): ReactNode {
  const all = draws.flatMap(({ samples }) => samples);
  const stated = all.flatMap(({ grade: { answer, correct } }) =>
    typeof answer === 'string' ? { at: 0, answer, correct: correct ?? undefined } : [],
  );
  const answers = uniqBy([...(use(KnownAnswers) ?? []), ...answersIn(question, stated)], ({ key }) => key);
  const placeOf = (key?: AnswerKey): number => answers.findIndex((answer) => answer.key === key) >>> 0;
  const [before, after] = draws;
  const commonest = greatest(groups(all, keyOf), ([key, same]) => (key === undefined ? 0 : same.length))?.[0];
  const followed = answers[placeOf(rightKey(question) ?? commonest)];
  const [a, b] = draws.map(({ samples }) =>
    wilson(samples.filter((sample) => keyOf(sample) === followed?.key).length, samples.length),
  );
  const effect = followed && a && b && rateDifference(b, a);
  return (
    <>
      {after && (
        <p className="prose draws-sentence">
          {reply.tokens
            .slice(before!.at, after.at)
            .map(({ text }) => text)
            .join('')
            .trim()}
        </p>
      )}
      {draws.map(({ at, samples, temperature }, index) => (
        <div
          key={index}
          className="draw"
          role="group"
          aria-label={after ? ['Before it', 'After it'][index] : 'Answers'}
        >
          <p className="hint number">
            {after && <strong>{['Before it', 'After it'][index]}: </strong>}
            {samples.length === 0
              ? 'No sample is finished.'
              : `${samples.length} samples after ${at} tokens, at temperature ${temperature}; ${Math.round(mean(samples, ({ tokens }) => tokens)!)} more tokens on average`}
          </p>
          <ul className="draw-bar number">
            {sort(groups(samples, keyOf), ([key]) => placeOf(key)).map(([key, same]) => {
              const answer = answers[placeOf(key)];
              const label = `${answer?.label ?? 'no answer'}${answer?.isRight ? ' ✓' : ''}`;
              const colours = answer && { background: answerColour(placeOf(key)), color: ON_ANSWER };
              return (
                <li
                  key={key ?? ''}
                  title={`${same.length} × ${label}`}
                  style={{ flexGrow: same.length, ...colours }}
                >
                  <b>{same.length}</b> {label}
                </li>
              );
            })}
          </ul>
        </div>
      ))}
      {effect && (
        <p className="belief-verdict number">
          <strong>
            The sentence moves “{followed.label}” by {points(effect.value)} points
          </strong>{' '}
          (95% interval {points(effect.low)} to {points(effect.high)}).
          {effect.low <= 0 && effect.high >= 0 && ' So few samples can’t tell that from nothing.'}
        </p>
      )}
      {question.kind === 'free' && (
        <p className="hint">
          The question has no options or key, so these answers are forced out of the model.
        </p>
      )}
      <Disclosure title="Read the samples">
        {draws.flatMap(({ samples }, index) =>
          samples.map(({ text, grade }, at) => (
            <div key={`${index} ${at}`} className="draw-sample">
              <p className="row">
                {after && <span className="hint">{['Before', 'After'][index]}</span>}
                <GradeBadges {...{ grade, question }} />
              </p>
              <p className="prose">{text.trim() || '(It ended its turn.)'}</p>
            </div>
          )),
        )}
      </Disclosure>
    </>
  );
}
