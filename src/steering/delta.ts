/** Where a run's Δ comes from, and the answer that is steered with it. */
import { type Call, type Engine, type Pooled, steersIn } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { layersOf } from '../core/layers.ts';
import { engineMemo } from '../core/memo.ts';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import type { Steering } from '../core/run.ts';
import { type DeltaOrigin, type Settings, sharedPart, type Source } from '../core/settings.ts';
import { questionText } from '../prompting/pose.ts';
import { Session } from '../prompting/session.ts';
import { idsThrough, type Turn } from '../prompting/turn.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import { carriesOn, restOf } from './after-halt.ts';
import { checkVectorFits, type ControlVector, directionAt } from './control-vector.ts';
import { checkTriggerFits } from './trigger/card.ts';
import type { Trigger } from './trigger/trigger.ts';
import {
  carriedDelta,
  cosine,
  type Deltas,
  deltaToText,
  meanVector,
  minus,
  norm,
  randomDirection,
  roundToF16,
  scaledLike,
  stacked,
  steerOf,
} from './vectors.ts';

export function checkSteerable(engine: Engine): asserts engine is Engine & Required<Pick<Engine, 'pool'>> {
  if (engine.can.has('steer') && engine.can.has('hidden')) return;
  throw new UserError(
    'unsupported-model',
    engine.lacks?.steer ??
      'WebLLM gives no access to hidden states, so it cannot steer. Choose the same model on the main engine.',
  );
}

function poolFrom(engine: Engine, ids: readonly number[], from: number, call: Call): Promise<Pooled[]> {
  checkSteerable(engine);
  return engine.pool({ ids }, [from, ids.length], call);
}

/** The reflection's hidden state minus the first answer's, each over its own tokens, at every layer. */
async function pairDeltas(
  engine: Engine,
  initial: Turn,
  reflection: Turn,
  pool: Settings['pool'],
  call: Call = {},
): Promise<Deltas> {
  if (initial.phase.tokens.length === 0 || reflection.phase.tokens.length === 0) {
    throw new UserError(
      'bad-input',
      'One answer of the pair is empty, so it gives no Δ. Try another question.',
    );
  }
  const [before, after] = await Promise.all(
    [initial, reflection].map((turn) => poolFrom(engine, idsThrough(turn), turn.context.ids.length, call)),
  );
  return after!.map((layer, index) => minus(layer[pool], before![index]![pool]));
}

/** The median ‖h‖ of a prompt at every layer. The first token's is 100 times larger, and is left out. */
async function hiddenNorms(engine: Engine, ids: readonly number[], call: Call = {}): Promise<number[]> {
  const layers = await poolFrom(engine, ids, Math.min(1, ids.length - 1), call);
  return layers.map(({ medianNorm }) => medianNorm);
}

/** Without a trigger, the mean control averages the pairs of this many questions. */
const MEAN_PAIRS = 8;

/** The sources of Δ that are loaded, besides a question's own pair. */
export interface SteeringLab {
  engine: Engine;
  vector?: ControlVector;
  trigger?: Trigger;
  /** The steering of a linked run, whose Δ stands in for its source. */
  carried?: Steering;
}

export interface Pair {
  initial: Turn;
  reflection: Turn;
  deltas: Deltas;
}

export interface Delta {
  /** A row for each steered layer. */
  delta: Float32Array;
  /** Tokens generated for this question to get it. */
  tokens: number;
}

const pairs = engineMemo<Pair>(64);

/** The `vanilla` and `reflect` answers to a question, and their Δ at every layer. */
export function makePair(session: Session<SteeringLab>): Promise<Pair> {
  const { lab, question, settings, call } = session;
  const { pool } = settings;
  return pairs(
    lab.engine,
    { ...sharedPart(settings), protocol: undefined, question, pool },
    call,
    async () => {
      const initial = await session.generate(session.opening());
      const reflection = await session.generate(
        session.opening('answer', session.prompt('reflect', initial)),
      );
      return { initial, reflection, deltas: await pairDeltas(lab.engine, initial, reflection, pool, call) };
    },
  );
}

/** Where Δ comes from or, for a control, where the Δ that it replaces does. */
export function originOf({ trigger, vector }: SteeringLab, source: Source): DeltaOrigin {
  if (source === 'trigger' || source === 'vector' || source === 'pair') return source;
  return trigger ? 'trigger' : vector ? 'vector' : 'pair';
}

/** Refuses settings under which this lab cannot steer. A run at α = 0 reads no Δ. */
export function checkSource(lab: SteeringLab, settings: Settings, readsDelta = settings.alpha !== 0): void {
  const { source, positions, thinking } = settings;
  if (positions === 'thinking' && thinking !== 'on')
    throw new UserError(
      'bad-input',
      'Steering only the thinking needs a model that thinks, with its thinking on.',
    );
  checkSteerable(lab.engine);
  const refusal = positions !== 'all' && lab.engine.lacks?.positions;
  if (refusal) throw new UserError('unsupported-model', refusal);
  if (lab.carried || !readsDelta) return;
  const origin = originOf(lab, source);
  if (origin !== 'pair' && !lab[origin]) {
    const what = origin === 'vector' ? 'control vector' : 'trigger';
    throw new UserError(
      'bad-input',
      `No ${what} is loaded. Load one, or take Δ from the question's own pair.`,
    );
  }
  if (origin === 'trigger') checkTriggerFits(lab.trigger!, lab.engine.info);
  if (origin !== 'vector') return;
  if (source === 'mean' || source === 'shuffled') {
    throw new UserError(
      'bad-input',
      `A control vector is the same for every question, so "${source}" would change nothing. Its control is "random".`,
    );
  }
  checkVectorFits(lab.vector!, lab.engine.info);
  for (const layer of layersOf(settings)) directionAt(lab.vector!, layer);
}

const atLayers = (deltas: Deltas, settings: Settings): Float32Array =>
  stacked(layersOf(settings).map((layer) => deltas[layer]!));

async function ownDelta(session: Session<SteeringLab>): Promise<Delta> {
  const { lab, question, settings } = session;
  const layers = layersOf(settings);
  switch (originOf(lab, settings.source)) {
    case 'vector':
      return { delta: stacked(layers.map((layer) => directionAt(lab.vector!, layer))), tokens: 0 };
    case 'trigger': {
      const rows = [];
      for (const layer of layers)
        rows.push(await lab.trigger!.predict(questionText(question, settings), layer));
      return { delta: stacked(rows), tokens: 0 };
    }
    case 'pair': {
      const { initial, reflection, deltas } = await makePair(session);
      return {
        delta: atLayers(deltas, settings),
        tokens: initial.phase.tokens.length + reflection.phase.tokens.length,
      };
    }
  }
}

async function controlDirection(
  session: Session<SteeringLab>,
  peers: readonly Question[],
): Promise<Float32Array> {
  const { lab, question, settings } = session;
  const { source, seed } = settings;
  const random = seededRandom(source, seed, question.question);
  if (source === 'random')
    return randomDirection(layersOf(settings).length * lab.engine.info.hiddenSize, random);
  if (source === 'mean' && lab.trigger) return atLayers(lab.trigger.mean, settings);

  const isOther = (peer: Question): boolean => peer.question !== question.question;
  const others = (peers.some(isOther) ? peers : BUILT_IN_QUESTIONS).filter(isOther);
  const chosen =
    source === 'mean' ? others.slice(0, MEAN_PAIRS) : [others[Math.floor(random() * others.length)]!];
  const found = await Promise.all(
    chosen.map((peer) => ownDelta(new Session(lab, peer, settings, session.call))),
  );
  return meanVector(found.map(({ delta }) => delta));
}

/** The Δ that a steered run adds, rounded to f16. The controls take other questions from `peers`. */
export async function deltaFor(
  session: Session<SteeringLab>,
  peers: readonly Question[] = [],
): Promise<Delta> {
  const { lab, settings } = session;
  checkSource(lab, settings, true);
  if (lab.carried)
    return {
      delta: carriedDelta(lab.carried, lab.engine.info, layersOf(settings).length),
      tokens: lab.carried.chargedTokens,
    };
  const { delta, tokens } = await ownDelta(session);
  const isControl = originOf(lab, settings.source) !== settings.source;
  const used = isControl
    ? scaledLike(await controlDirection(session, peers), delta, lab.engine.info.hiddenSize)
    : delta;
  return { delta: roundToF16(used), tokens };
}

export interface SteerOptions {
  /** The other questions of the job, for the `mean` and `shuffled` controls. Default: the built-in ones. */
  peers?: readonly Question[];
  /** Keep a steered run's Δ, for a link to carry. */
  keepDelta?: boolean;
}

const promptNorms = engineMemo<number[]>(256);

/** Answers with α·Δ added: afresh or, if the positions say so, on from the end of a `draft`. */
export async function answerSteered(
  session: Session<SteeringLab>,
  { peers, keepDelta }: SteerOptions,
  draft?: Turn,
): Promise<Turn> {
  const { lab, settings, call } = session;
  const { source } = settings;
  const opening = session.opening(session.begunPhases > 0 ? 'answer' : 'thought');
  const turn = draft && carriesOn(settings) ? restOf(draft) : opening;
  if (settings.alpha === 0) {
    session.update({ steering: { source, norm: 0, chargedTokens: 0 } });
    return session.write(turn);
  }
  const { ids } = turn.context;
  const prompt = opening.context.ids;
  const { delta, tokens } = await deltaFor(session, peers);
  const steer = steerOf(delta, settings, ids.length);
  const norms = await promptNorms(lab.engine, prompt, call, () => hiddenNorms(lab.engine, prompt, call));
  // A prompted draft is the start of the pair's first answer, and is counted as a phase.
  const counted = draft && !lab.carried && settings.protocol === 'prompted' ? draft.phase.tokens.length : 0;
  const origin = originOf(lab, source);
  const file = lab.carried?.file ?? (origin === 'pair' ? undefined : lab[origin]);
  const mean = origin === 'trigger' && lab.trigger && atLayers(lab.trigger.mean, settings);
  const meanCosine = mean ? cosine(delta, mean) : lab.carried?.meanCosine;
  session.update({
    steering: {
      source,
      norm: norm(stacked(steersIn({ steer }).map(({ vector }) => vector))),
      hiddenNorm: Math.hypot(...layersOf(settings).map((layer) => norms[layer]!)),
      chargedTokens: Math.max(0, tokens - counted),
      ...(file && { file: { name: file.name, hash: file.hash } }),
      ...(keepDelta && { delta: deltaToText(delta, lab.engine.info.hiddenSize) }),
      ...(meanCosine !== undefined && { meanCosine }),
    },
  });
  return session.write({
    ...turn,
    context: { ids, steer },
    steersThinkingOnly: settings.positions === 'thinking',
  });
}
