/** Reads the signals that take work of the model, on a draft that is being written or is finished. */
import { range } from 'd3-array';
import { checkpointFinder } from '../belief/checkpoints.ts';
import { hasBelief } from '../belief/curve.ts';
import { readBelief, turnAt } from '../belief/read.ts';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { isMeasuredBy, type Phase, type Reading } from '../core/run.ts';
import { type Settings, withMethodDefaults } from '../core/settings.ts';
import type { GradingLab } from '../grading/grade-turn.ts';
import { castVotes, readBallot } from '../grading/votes.ts';
import { scoreTexts, softmax } from '../prompting/read-out.ts';
import type { Session } from '../prompting/session.ts';
import { closingIds, idsThrough, replyAfter, type Turn } from '../prompting/turn.ts';
import { checkProbeFits, probeValue } from './probe.ts';
import { type MeasuredDraft, readsProbe, type SignalLab, signalOf } from './signals.ts';

export type MeasuringLab = SignalLab & GradingLab;

/** Also a method without a gate shows and logs its signal. */
export function checkEngineMeasures({ info, lacks }: Engine, signal: string): void {
  if (!isMeasuredBy(info, signal)) throw new UserError('unsupported-model', lacks!.entropy!);
}

/** Refuses a signal that this lab cannot read for this question. */
export function checkMeasurable({ engine, probe }: SignalLab, question: Question, settings: Settings): void {
  checkEngineMeasures(engine, settings.signal);
  const { readAt, reads = [] } = signalOf(settings);
  if ((readAt === 'checkpoints' || reads.includes('samples')) && !hasBelief(question))
    throw new UserError(
      'bad-input',
      `The signal ${settings.signal} reads answers, and a ${question.kind} question has none.`,
    );
  if (!readsProbe({ reads })) return;
  if (!engine.can.has('hidden'))
    throw new UserError(
      'bad-input',
      `A probe reads hidden states, which this model’s engine does not give. Name the other signals without it. ${engine.lacks?.hidden ?? ''}`.trim(),
    );
  if (!probe || probe.hash !== settings.probe?.hash)
    throw new UserError('bad-input', [
      `This gate needs ${settings.probe ? `the probe ${settings.probe.name}` : 'a probe'}. `,
      { code: 'fit-probe' },
      '.',
    ]);
  checkProbeFits(probe, engine.info);
}

/** One layer's mean state over a draft's own tokens. */
export async function meanState({ lab, call }: Session, draft: Turn, layer: number): Promise<Float32Array> {
  const ids = idsThrough(draft);
  return (await lab.engine.pool!({ ids }, [draft.context.ids.length, ids.length], call))[layer]!.mean;
}

async function selfCheck(session: Session, draft: Turn): ReturnType<MeasuredDraft['selfCheck']> {
  const { chat, settings } = session;
  const asked = withMethodDefaults(settings).selfCheck;
  const { context, phase } = replyAfter(chat, 'answer', draft, asked);
  // The verdict is wanted at once, so the reply's thinking stays empty.
  const thinks = chat.thinking?.mode === 'on';
  const ids = [...context.ids, ...(thinks ? closingIds(chat, phase) : [])];
  const [yes] = softmax(await scoreTexts(session, { ids }, thinks ? '\n' : '', ['Yes', 'No']));
  return { yes: yes!, tokens: chat.encode(asked).length + 1 };
}

/** A sample that gives no answer agrees with nothing, and nothing agrees with such a draft. */
async function agreeing(session: Session<GradingLab>, draft: Turn): ReturnType<MeasuredDraft['samples']> {
  const count = withMethodDefaults(session.settings).samples;
  const samples = await Promise.all(range(count).map((index) => session.sample(index)));
  const ballots = await Promise.all([draft, ...samples].map((turn) => readBallot(session, turn)));
  const [, ...votes] = await castVotes(session.question, ballots);
  return samples.map(({ phase }, at) => ({ agrees: votes[at]!.group === 0, tokens: phase.tokens.length }));
}

function measured(session: Session<MeasuringLab>, draft: Turn): MeasuredDraft {
  const { lab, question } = session;
  return {
    belief: () => readBelief(session, draft),
    selfCheck: () => selfCheck(session, draft),
    samples: () => agreeing(session, draft),
    probe: async () => probeValue(lab.probe!, question, await meanState(session, draft, lab.probe!.layer)),
  };
}

/** Takes a draft as it grows, and gives it with the signal's readings so far. */
export type Meter = (phase: Phase, ended: boolean) => Promise<Phase>;

/** Undefined for a signal of each token. Nothing is read before the first token, where there is no draft to judge. */
export function meterFor(session: Session<MeasuringLab>, start: Turn): Meter | undefined {
  const { signal } = session.settings;
  const { readAt, measure } = signalOf(session.settings);
  if (!measure) return undefined;
  const findCheckpoints = checkpointFinder();
  let readings: Reading[] = [];
  return async (phase, ended) => {
    const { length } = phase.tokens;
    const points = [
      ...(readAt === 'checkpoints' ? findCheckpoints(phase) : []),
      ...(ended && length > 0 ? [length] : []),
    ];
    for (const at of points)
      readings = [...readings, { at, ...(await measure(measured(session, turnAt(start, phase, at)))) }];
    return { ...phase, readings: { [signal]: readings } };
  };
}
