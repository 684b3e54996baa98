/** Makes a control vector in the page. */
import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import type { Contrast } from '../steering/make/contrasts.ts';
import type { VectorRequest } from '../worker/jobs/vectors.ts';
import { addVector } from './steer.ts';
import { createTask } from './task.ts';
import { useView } from './view.ts';
import { runJob } from './worker-client.ts';

export const makeTask = createTask();

/** Pairs the lines of two boxes. */
export function typedContrasts(towards: string, away: string): Contrast[] {
  const [positives, negatives] = [towards, away].map((text) =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
  ) as [string[], string[]];
  if (positives.length === 0 || positives.length !== negatives.length)
    throw new UserError(
      'bad-input',
      `Each line needs its opposite in the other box, and they have ${positives.length} and ${negatives.length} lines.`,
    );
  return positives.map((positive, at) => ({ positive, negative: negatives[at]! }));
}

/** Steers with the vector once it is made. `request` may refuse what was typed. */
export function makeVector(request: () => VectorRequest, onMade: () => void): Promise<void> {
  return makeTask.start(async (watch) => {
    const { vector, notes } = await runJob('makeVector', request(), watch);
    const isKept = await addVector(vector);
    const warning = isKept ? [] : [`Storage is full, so save ${vector.name} before a reload.`];
    useView.setState({ fileNotes: [...notes.map(commandLineText), ...warning] });
    onMade();
  });
}
