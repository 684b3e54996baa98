/** A vote's tally and its samples. */
import { sort, sum } from 'd3-array';
import type { ReactNode } from 'react';
import { answerInWords } from '../../core/question.ts';
import type { Run } from '../../core/run.ts';
import { withMethodDefaults } from '../../core/settings.ts';
import { tally, winnerOf } from '../../core/votes.ts';
import { methodOf } from '../../methods/table.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { Badge } from '../controls/elements.tsx';
import { GradeBadges } from '../runs/grades.tsx';
import { PhaseBody, PhaseHead } from '../runs/phases.tsx';
import { CostBar, type SecondThoughtProps } from './SecondThoughts.tsx';
import './votes.css';

function Tally({ run: { votes = [], question, grade } }: { run: Run }): ReactNode {
  const winner = winnerOf(votes);
  const counts = sort(
    tally(votes),
    ([group]) => group !== winner.group,
    ([, count]) => -count,
  );
  const silent = votes.length - sum(counts, ([, count]) => count);
  const rows = [
    ...counts.map(([group, count]) => ({
      label: answerInWords(question, votes[group]!.answer!),
      count,
      wins: group === winner.group,
    })),
    ...(silent > 0 ? [{ label: 'No answer, so no vote', count: silent, wins: false }] : []),
  ];
  const isTie = counts.length > 1 && counts[0]![1] === counts[1]![1];
  return (
    <>
      <ol className="tally number" aria-label="Tally">
        {rows.map(({ label, count, wins }, at) => (
          <li key={at} className={wins ? 'wins' : undefined}>
            <span title={label}>{label}</span>
            <span className="meter" aria-hidden>
              <span style={{ width: `${(100 * count) / votes.length}%` }} />
            </span>
            <b>{count}</b>
          </li>
        ))}
      </ol>
      <div className="phase-foot row">
        <GradeBadges {...{ grade, question }} />
        {isTie && (
          <span className="hint">A tie, which goes to the sample with the lowest mean surprisal.</span>
        )}
      </div>
    </>
  );
}

export function VoteCards({ run, streaming }: { run: Run; streaming: boolean }): ReactNode {
  const { phases, votes, question, settings } = run;
  const from = methodOf(settings).gated ? 1 : 0;
  const { samples, sampleTemperature } = withMethodDefaults(settings);
  const winner = votes && winnerOf(votes);
  return (
    <div className="stack second">
      <section className="card phase" aria-label="Vote" aria-busy={streaming}>
        <PhaseHead title="Vote" step={from > 0 ? 2 : undefined}>
          <span className="hint">
            {samples} fresh answers at temperature {sampleTemperature}
          </span>
        </PhaseHead>
        {votes ? (
          <Tally run={run} />
        ) : (
          <p className={`hint ${streaming ? 'streaming' : ''}`}>
            The votes are counted once every sample is finished.
          </p>
        )}
      </section>
      <div className="samples">
        {phases.slice(from).map((phase, at) => {
          const isOpen = !votes && from + at === phases.length - 1;
          const vote = votes?.[at];
          return (
            <section key={at} className="card phase" aria-label={`Sample ${at + 1}`}>
              <PhaseHead
                title={`Sample ${at + 1}`}
                tokens={phase.tokens.length}
                end={isOpen && !streaming ? 'unfinished' : phase.end}
              >
                {vote && vote === winner && vote.group !== null && <Badge tone="fire">wins</Badge>}
              </PhaseHead>
              <PhaseBody phase={phase} streaming={streaming && isOpen} unfinished={isOpen}>
                {vote?.grade ? (
                  <GradeBadges grade={vote.grade} question={question} />
                ) : (
                  vote && <Badge>{vote.answer === null ? 'No answer' : `Answer: ${vote.answer}`}</Badge>
                )}
              </PhaseBody>
              <BeliefChart
                run={run}
                stages={[{ title: `sample ${at + 1}`, phase }]}
                subject={`sample ${at + 1}`}
                unfinished={!votes}
                brief
              />
            </section>
          );
        })}
      </div>
    </div>
  );
}

export default function VotedThoughts({
  run,
  streaming,
  finished,
  point,
  draftTokens,
  signalTokens,
}: SecondThoughtProps): ReactNode {
  const sampled = sum(run.phases.slice(1), ({ tokens }) => tokens.length);
  return (
    <>
      <VoteCards {...{ run, streaming }} />
      {finished && (
        <CostBar
          costs={[point, sampled]}
          names={['draft', 'samples']}
          baseline={draftTokens}
          signalTokens={signalTokens}
        />
      )}
    </>
  );
}
