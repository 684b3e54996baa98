/** The UTD loop: a draft, a gate on its uncertainty, and a critique with a refined answer. */
import type { Phase } from '../core/run.ts';
import type { Session } from '../prompting/session.ts';
import { layOutTrace } from '../prompting/trace.ts';
import { generatedIds, replyAfter, type Turn, turnOf } from '../prompting/turn.ts';
import { type MeasuringLab, meterFor } from './measure.ts';
import { haltAt, replay } from './replay.ts';

/** The trained protocol: the parts of a trace follow each other in one reply. */
function traceTurn(session: Session, kind: Phase['kind'], before: Turn[]): Turn {
  const { chat } = session;
  const parts = before.map((turn) => ({
    ids: [...(turn.phase.forced ? chat.encode(turn.phase.forced) : []), ...generatedIds(turn)],
  }));
  const { ids } = layOutTrace(chat, session.emptyReply().context.ids, parts);
  return turnOf(chat, kind, ids, session.startOf(kind));
}

export function draftTurn(session: Session): Turn {
  return session.settings.protocol === 'trained' ? traceTurn(session, 'thought', []) : session.opening();
}

/** Writes a critique of the draft, then the refined answer, which it returns. */
export async function critiqueAndRefine(session: Session, draft: Turn): Promise<Turn> {
  const { chat, settings } = session;
  if (settings.protocol === 'trained') {
    const critique = await session.write(traceTurn(session, 'critique', [draft]));
    return session.write(traceTurn(session, 'answer', [draft, critique]));
  }
  const critique = await session.write(
    replyAfter(chat, 'critique', draft, session.prompt('critique'), session.prompt('critiqueStart')),
  );
  return session.write(replyAfter(chat, 'answer', critique, session.prompt('revise')));
}

/** Drafts, and calls `rethink` if the signal crosses τ. `keepDraft` keeps the rest of a halted draft as the run's ghost. */
export async function gate(
  session: Session<MeasuringLab>,
  rethink: (draft: Turn) => Promise<Turn>,
  keepDraft = false,
): Promise<{ initial: Turn; last: Turn }> {
  const { settings, question } = session;
  const turn = draftTurn(session);
  const { show, finish } = session.begin(turn);
  // The initial grade is that of the complete draft.
  const needsRest = keepDraft || question.kind !== 'free';
  const keepGhost = (phase: Phase): void =>
    session.update({ ghost: haltAt(phase, session.outcome.firedAt!).ghost });
  let second: Promise<Turn> | undefined;

  const meter = meterFor(session, turn);
  const isMetered = (): boolean => meter !== undefined && (keepDraft || !second);

  function judge(written: Phase): boolean | void {
    if (second) return keepDraft ? keepGhost(written) : false;
    const { phase, firedAt } = replay(written, settings, false);
    if (phase.end !== 'halted') return show(phase, { firedAt });
    finish(phase, { firedAt });
    // The rest of the draft is written beside the second thoughts, which are awaited below.
    second = rethink({ ...turn, phase });
    second.catch(() => {});
    return !needsRest;
  }

  const drafted = await session.generate(turn, {
    onToken: (written) => (isMetered() ? meter!(written, false).then(judge) : judge(written)),
  });
  const initial = isMetered() ? { ...drafted, phase: await meter!(drafted.phase, true) } : drafted;
  if (second) {
    if (keepDraft) keepGhost(initial.phase);
    return { initial, last: await second };
  }
  const { firedAt } = replay(initial.phase, settings);
  finish(initial.phase, { firedAt });
  return { initial, last: firedAt === null ? initial : await rethink(initial) };
}
