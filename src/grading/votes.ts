/** Reads the answers of samples, and finds those that mean the same. */
import { mean } from 'd3-array';
import type { Question } from '../core/question.ts';
import type { Grade, Phase, Vote } from '../core/run.ts';
import { gradedText } from '../core/thinking.ts';
import type { Session } from '../prompting/session.ts';
import type { Turn } from '../prompting/turn.ts';
import { groupAnswers } from './answers/group.ts';
import { readAnswer } from './answers/read.ts';
import { gradeTurn, type GradingLab } from './grade-turn.ts';

export type Ballot = Pick<Vote, 'answer' | 'surprisal' | 'grade'>;

/** A typed question does not say what sort of answer it has, so one with a digit in it is taken to ask for a number. */
function freeAnswer(question: Question, text: string): Grade['answer'] {
  const as = (kind: Question['kind']): Grade['answer'] => readAnswer({ ...question, kind }, text);
  return /\d/.test(question.question) ? (as('number') ?? as('text')) : as('text');
}

export function ballotOf(question: Question, phase: Phase, grade?: Grade): Ballot {
  return {
    answer: grade ? grade.answer : freeAnswer(question, gradedText(phase)),
    surprisal: mean(phase.tokens, ({ surprisal }) => surprisal) ?? 0,
    ...(grade && { grade }),
  };
}

export async function readBallot(session: Session<GradingLab>, turn: Turn): Promise<Ballot> {
  const { question } = session;
  return ballotOf(
    question,
    turn.phase,
    question.kind === 'free' ? undefined : await gradeTurn(session, turn),
  );
}

/** `from` is the index of the first sample's phase. */
export async function castVotes(question: Question, ballots: readonly Ballot[], from = 0): Promise<Vote[]> {
  const groups = await groupAnswers(
    question,
    ballots.map(({ answer }) => answer),
  );
  return ballots.map((ballot, at) => ({ phase: from + at, ...ballot, group: groups[at]! }));
}
