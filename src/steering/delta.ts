import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import type { Settings, Source } from '../core/settings.ts';
import { reflectTurn, vanillaTurn } from '../prompting/baselines.ts';
import { questionText } from '../prompting/pose.ts';
import type { Reply } from '../prompting/reply.ts';
import { carriedDelta } from './carried.ts';
import { checkVectorFits, directionAt } from './control-vector.ts';
import { checkSteerable, pairDeltas } from './hidden.ts';
import { checkTriggerFits } from './trigger/card.ts';
import { type Deltas, meanVector, norm, randomDirection, roundToF16, scaledTo } from './vectors.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import type { Lab } from '../methods/lab.ts';
import { engineMemo } from '../core/memo.ts';
import { generate, type Trial } from '../prompting/session.ts';

/** Without a trigger, the mean control averages the pairs of this many questions. */
const MEAN_PAIRS = 8;

export interface Pair {
  initial: Reply;
  reflection: Reply;
  deltas: Deltas;
}

export interface Delta {
  /** At the chosen layer. */
  delta: Float32Array;
  /** Tokens generated for this question to get it. */
  tokens: number;
}

type Origin = Extract<Source, 'trigger' | 'vector' | 'pair'>;

const pairs = engineMemo<Pair>(64);

/** The `vanilla` and `reflect` answers to a question, and their Δ at every layer. */
export function makePair(trial: Trial): Promise<Pair> {
  const { lab, question, settings, call } = trial;
  const { maxTokens, temperature, seed, system, prompts, options, pool } = settings;
  return pairs(
    lab.engine,
    { question, maxTokens, temperature, seed, system, prompts, options, pool },
    call,
    async () => {
      const initial = await generate(trial, vanillaTurn(trial));
      const reflection = await generate(trial, reflectTurn(trial, initial));
      return { initial, reflection, deltas: await pairDeltas(lab.engine, initial, reflection, pool, call) };
    },
  );
}

/** Where Δ comes from or, for a control, where the Δ that it replaces does. */
export function originOf({ trigger, vector }: Pick<Lab, 'trigger' | 'vector'>, source: Source): Origin {
  if (source === 'trigger' || source === 'vector' || source === 'pair') return source;
  return trigger ? 'trigger' : vector ? 'vector' : 'pair';
}

/** Refuses settings under which this lab cannot steer. */
export function checkSource(lab: Lab, { source, layer }: Settings): void {
  checkSteerable(lab.engine);
  if (lab.carried) return;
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
  directionAt(lab.vector!, layer);
}

async function ownDelta(trial: Trial): Promise<Delta> {
  const { lab, question, settings } = trial;
  const { layer } = settings;
  switch (originOf(lab, settings.source)) {
    case 'vector':
      return { delta: directionAt(lab.vector!, layer), tokens: 0 };
    case 'trigger':
      return { delta: await lab.trigger!.predict(questionText(question, settings), layer), tokens: 0 };
    case 'pair': {
      const { initial, reflection, deltas } = await makePair(trial);
      return { delta: deltas[layer]!, tokens: initial.phase.tokens.length + reflection.phase.tokens.length };
    }
  }
}

async function controlDirection(trial: Trial, peers: readonly Question[]): Promise<Float32Array> {
  const { lab, question, settings } = trial;
  const { source, seed, layer } = settings;
  const random = seededRandom(source, seed, question.question);
  if (source === 'random') return randomDirection(lab.engine.info.hiddenSize, random);
  if (source === 'mean' && lab.trigger) return lab.trigger.mean[layer]!;

  const isOther = (peer: Question): boolean => peer.question !== question.question;
  const others = (peers.some(isOther) ? peers : BUILT_IN_QUESTIONS).filter(isOther);
  const chosen =
    source === 'mean' ? others.slice(0, MEAN_PAIRS) : [others[Math.floor(random() * others.length)]!];
  const found = await Promise.all(chosen.map((peer) => ownDelta({ ...trial, question: peer })));
  return meanVector(found.map(({ delta }) => delta));
}

/** The Δ that a steered run adds, rounded to f16. The controls take other questions from `peers`. */
export async function deltaFor(trial: Trial, peers: readonly Question[] = []): Promise<Delta> {
  const { lab, settings } = trial;
  checkSource(lab, settings);
  if (lab.carried)
    return { delta: carriedDelta(lab.carried, lab.engine.info), tokens: lab.carried.chargedTokens };
  const { delta, tokens } = await ownDelta(trial);
  const isControl = originOf(lab, settings.source) !== settings.source;
  const used = isControl ? scaledTo(await controlDirection(trial, peers), norm(delta)) : delta;
  return { delta: roundToF16(used), tokens };
}
