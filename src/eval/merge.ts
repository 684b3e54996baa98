import { answerKey } from '../belief/curve.ts';
import { fingerprint } from '../core/hash.ts';
import { type Belief, type Grade, signalIn, signalNames, withSignals } from '../core/run.ts';
import { encodeHeader, encodeLine } from '../io/record-log.ts';
import { readRecord } from '../io/record-log-read.ts';
import { EVAL_LOG, type LogRecord } from './format.ts';
import type { OpenedStudy } from './read.ts';
import { type StoredOutcome, toColumns, type TokenColumns } from './stored-outcome.ts';
import { measurementsOf, type Result, resultsOf } from './study.ts';

function outcomeWithoutText(outcome: StoredOutcome, isDraft: boolean): StoredOutcome {
  const tokens = (columns: TokenColumns, keepSignal: boolean): TokenColumns => ({
    ...toColumns([]),
    count: columns.count,
    forced: columns.forced,
    ...withSignals(signalNames(columns), (name) => (keepSignal && signalIn(columns, name)) || []),
  });
  // A hash still tells whether an answer changed.
  const hashed = <T extends Pick<Grade, 'answer'>>(given: T): T =>
    typeof given.answer === 'string' ? { ...given, answer: fingerprint(given.answer) } : given;
  const grade = (given?: Grade): Grade | undefined =>
    given && { ...hashed(given), readOut: given.readOut && hashed(given.readOut), detail: undefined };
  const belief = (given?: Belief[]): Belief[] | undefined =>
    given?.map(({ answer, ...point }) => ({
      ...point,
      answer: answer && fingerprint(answerKey({ ...point, answer })),
      trial: undefined,
    }));
  return {
    ...outcome,
    grade: grade(outcome.grade),
    initialGrade: grade(outcome.initialGrade),
    initialText: undefined,
    votes: outcome.votes?.map((vote) => ({ ...hashed(vote), grade: grade(vote.grade) })),
    phases: outcome.phases.map((phase, at) => ({
      ...phase,
      text: '',
      forced: undefined,
      belief: belief(phase.belief),
      tokens: tokens(phase.tokens, isDraft && at === 0),
    })),
    ghost: outcome.ghost && {
      ...outcome.ghost,
      belief: belief(outcome.ghost.belief),
      tokens: tokens(outcome.ghost.tokens, isDraft),
    },
    promptIds: [],
  };
}

/**
 * The lines of one log that holds a whole study. `withoutText` leaves out questions, worked examples
 * and answers, so that results on a benchmark can be shared; every table stays the same.
 */
export async function* mergedLog(
  { study, sources }: OpenedStudy,
  withoutText = false,
): AsyncGenerator<Uint8Array> {
  const { header } = study;
  const strip = withoutText && !header.withoutText;
  const shots = header.settings.shots.map((shot) =>
    strip ? { question: fingerprint(shot), answer: '' } : shot,
  );
  yield encodeHeader(EVAL_LOG, {
    ...header,
    settings: { ...header.settings, shots },
    shard: undefined,
    withoutText: strip || header.withoutText,
  });
  const copy = async (place: Result['place']): Promise<LogRecord> =>
    readRecord(sources[place.file]!, EVAL_LOG, place);

  for (const [index, { hash, ...question }] of [...study.questions].sort(([a], [b]) => a - b)) {
    const { id, kind, choices } = question;
    const blank = { id, kind, question: '', choices: choices.map(() => ''), answer: null };
    yield encodeLine({ type: 'question', index, hash, question: strip ? blank : question });

    const withSignal = (study.drafts.get(index)?.unfired ?? study.firsts.get(index)?.result)?.place;
    for (const place of [
      ...resultsOf(study, index).map((result) => result.place),
      ...measurementsOf(study, index),
    ]) {
      const record = await copy(place);
      if (strip && 'outcome' in record)
        record.outcome = outcomeWithoutText(record.outcome, place === withSignal);
      // A hidden state says much of its text.
      if (!strip || record.type !== 'state') yield encodeLine(record);
    }
  }
}
