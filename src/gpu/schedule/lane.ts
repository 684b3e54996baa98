import { UserError } from '../../core/errors.ts';
import type { InputToken, Output, Pass, Transformer } from '../transformer.ts';
import { Batch, type Running } from './batch.ts';
import type { PrefixCache } from './prefix-cache.ts';
import { cacheBytes, type Cached, capacityFor, end, type Job, mostTokens, noRoom } from './sequence.ts';
import { GuessCost, guessNext } from './speculation.ts';

function isSound({ prediction }: Output): boolean {
  return !prediction || Number.isFinite(prediction.entropy + prediction.logp + prediction.top[0]!.logp);
}

function inputToken(job: Job, position: number, isLast: boolean, isStep = false): InputToken {
  // The last token of every pass reaches the head, where a non-finite value shows.
  const wanted = position >= job.firstWanted && job.wants !== 'hidden';
  const target = wanted ? (job.targetAt?.(position) ?? 0) : isLast ? 0 : undefined;
  const isGiven = job.targetAt !== undefined || !isStep;
  return { id: job.ids[position]!, position, steer: job.steer, target, text: isGiven ? job.ids : undefined };
}

const isReadingOut = ({ ids, readsTo = 0 }: Job): boolean => ids.length <= readsTo;

/** The jobs of one priority. Each waits, has its prompt fed in chunks, and then steps with the others. */
export class Lane {
  private waiting: Job[] = [];
  private prefilling: Running | undefined;
  private readonly batch: Batch;
  private readonly guessCost = new GuessCost();

  constructor(
    private readonly transformer: Transformer,
    private readonly prefixes: PrefixCache,
    budget: number,
  ) {
    this.batch = new Batch(transformer, budget);
  }

  get running(): Running[] {
    return this.prefilling ? [...this.batch.members, this.prefilling] : [...this.batch.members];
  }

  get busy(): boolean {
    return this.waiting.length > 0 || this.running.length > 0;
  }

  get bytes(): number {
    return (
      cacheBytes(this.transformer, this.batch.cache) + cacheBytes(this.transformer, this.prefilling?.cache)
    );
  }

  add(job: Job): void {
    this.waiting.push(job);
  }

  /** Lets go of ended jobs, and keeps their caches for later ones. */
  sweep(): void {
    const room = mostTokens(this.transformer);
    for (const job of [...this.waiting, ...this.running.map(({ sequence }) => sequence)])
      if (job.ids.length > room) end(job, noRoom(this.transformer, job.ids.length));
    this.waiting = this.waiting.filter(({ ended }) => !ended);
    for (const running of this.running.reverse()) if (running.sequence.ended) this.retire(running);
  }

  /** Puts the running jobs back in line, so that their memory can serve others. */
  suspend(): void {
    for (const running of this.running.reverse()) this.requeue(running);
  }

  /** Runs one pass, after `admit`. */
  async advance(): Promise<void> {
    const { prefilling, batch } = this;
    if (prefilling && (isReadingOut(prefilling.sequence) || !this.readyToStep(prefilling))) {
      const { sequence: job, length, cache } = prefilling;
      const { maxChunk, maxScores = Infinity } = this.transformer;
      const most = Math.min(maxChunk, Math.max(1, Math.floor(maxScores / (cache.capacity + 1))));
      const count = Math.min(most, job.ids.length - length);
      const tokens = Array.from({ length: count }, (_, index) =>
        inputToken(job, length + index, index === count - 1),
      );
      return this.run(
        'chunk',
        tokens.map(() => prefilling),
        tokens,
      );
    }
    if (prefilling && batch.isOverBudget) this.requeue(prefilling);
    while (!batch.fits(0)) this.requeue(batch.members.at(-1)!);
    batch.reserve();
    const members = [...batch.members];
    const tokens = members.map(({ sequence, length }) => inputToken(sequence, length, true, true));
    // Several rows share the reading of the weights already.
    if (members.length > 1) return this.run('step', members, tokens);
    const [[member], [known]] = [members as [Running], tokens as [InputToken]];
    const guesses = this.guessesFor(member);
    const chunk = [known, ...guesses.map((id, at) => ({ ...known, id, position: known.position + 1 + at }))];
    const start = performance.now();
    await this.run(
      guesses.length > 0 ? 'chunk' : 'step',
      chunk.map(() => member),
      chunk,
    );
    this.guessCost.note(guesses.length, performance.now() - start);
  }

  private guessesFor({ sequence: job, length, cache }: Running): number[] {
    const most = Math.min(job.mostGuesses?.() ?? 0, cache.capacity - length - 1);
    return this.transformer.verifies && most > 0
      ? guessNext(job.ids, this.guessCost.leastChance).slice(0, most)
      : [];
  }

  /** Ends the running jobs, or failing those the next in line, and keeps nothing of them. */
  fail(error: unknown): void {
    const running = this.running.reverse();
    for (const job of running.length > 0
      ? running.map(({ sequence }) => sequence)
      : this.waiting.slice(0, 1)) {
      end(job, error);
    }
    for (const each of running) each.length = 0;
    this.sweep();
  }

  private readyToStep({ sequence, length }: Running): boolean {
    return sequence.ids.length - length === 1;
  }

  /** Starts the waiting jobs that fit. `live` gives the caches of all running jobs, from which a new one may start. */
  admit(live: () => Cached[]): void {
    for (;;) {
      if (this.prefilling) {
        const { length } = this.prefilling;
        if (!this.readyToStep(this.prefilling) || !this.batch.fits(1, length + 1)) return;
        this.batch.add(this.prefilling);
        this.prefilling = undefined;
      }
      const job = this.nextToStart();
      if (!job) return;
      const start = this.prefixes.longest(job, job.firstWanted, live());
      const tokens = Math.min(Math.max(job.ids.length, job.readsTo ?? 0), mostTokens(this.transformer));
      const cache = this.transformer.allocate(1, capacityFor(this.transformer, tokens));
      if (start) cache.copyRow(0, start.cache, start.row, start.length);
      this.prefilling = { sequence: job, length: start?.length ?? 0, cache, row: 0 };
      this.waiting.splice(this.waiting.indexOf(job), 1);
    }
  }

  /** A read-out passes the jobs that wait for a row. Later, the text that it forks from would be gone, and fed again. */
  private nextToStart(): Job | undefined {
    const [first] = this.waiting;
    if (!first || this.batch.fits(1, first.ids.length + 1)) return first;
    return this.waiting.find((job) => isReadingOut(job) && this.batch.holdsRowOf(job.readsTo! + 1));
  }

  private requeue(running: Running): void {
    this.retire(running);
    this.waiting.unshift(running.sequence);
  }

  private retire(running: Running): void {
    this.prefixes.save(running);
    if (running === this.prefilling) {
      running.cache.free();
      this.prefilling = undefined;
    } else {
      this.batch.remove(running);
    }
  }

  /** `owners` names the job of each token. */
  private async run(kind: Pass['kind'], owners: Running[], tokens: InputToken[]): Promise<void> {
    const wants = (what: Job['wants']): boolean =>
      owners.some(
        ({ sequence }, token) => sequence.wants === what && tokens[token]!.position >= sequence.firstWanted,
      );
    const outputs = await this.transformer.forward({
      cache: owners[0]!.cache,
      kind,
      tokens,
      wantsDistribution: wants('distribution'),
      wantsHidden: wants('hidden'),
    });

    const spoiled = new Set<Running>();
    owners.forEach((running, token) => {
      const [job, { id, position }] = [running.sequence, tokens[token]!];
      // A guess counts once the job has chosen that very token, and all before it.
      if (position !== running.length || id !== job.ids[position]) return;
      if (!isSound(outputs[token]!)) return void spoiled.add(running);
      if (running.length++ >= job.firstWanted && !job.ended) {
        job.firstWanted++;
        job.take(outputs[token]!);
      }
      if (running.length === job.ids.length) end(job);
    });
    for (const running of spoiled) {
      const advice = running.sequence.steer ? ' Lower α.' : '';
      end(
        running.sequence,
        new UserError('non-finite', `The model computed a value that is not finite.${advice}`),
      );
      running.length = 0;
    }
    if (spoiled.size > 0 && kind === 'step') this.batch.scrub();
  }
}
