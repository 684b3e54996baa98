/**
 * Times the page's map of probabilities against a written answer in each of its cells, on a freshly loaded model each.
 *
 *   npx tsx scripts/measure-map.ts [POSITIONS] [BUILT_IN_QUESTION_ID…]
 */
import { cross } from 'd3-array';
import type { Question } from '../src/core/question.ts';
import type { Settings } from '../src/core/settings.ts';
import { nodeHost } from '../src/lab/node-host.ts';
import { prepareLab } from '../src/lab/node-settings.ts';
import type { Lab } from '../src/methods/lab.ts';
import { runMethod } from '../src/methods/run.ts';
import { DEFAULT_MODEL } from '../src/models/catalog.ts';
import { Session } from '../src/prompting/session.ts';
import { PAGE_MAX_TOKENS } from '../src/state/document/preferences.ts';
import { answerCells, mapGrid } from '../src/steering/grid.ts';
import { answerProbabilities } from '../src/steering/measure-effect.ts';
import { BUILT_IN_QUESTIONS } from '../src/tasks/built-in.ts';

const [positions = 'all', ...ids] = process.argv.slice(2);
const questions = BUILT_IN_QUESTIONS.filter(
  ({ id, choices }) => choices.length > 0 && (ids.length === 0 || ids.includes(id)),
);

async function timed(
  question: Question,
  fill: (lab: Lab, cells: Settings[]) => Promise<unknown>,
): Promise<number> {
  const host = nodeHost({ model: DEFAULT_MODEL });
  const given = {
    method: 'steer',
    maxTokens: PAGE_MAX_TOKENS,
    positions: positions as Settings['positions'],
  };
  const lab = await prepareLab(host, given, [], {});
  // The page has answered the question once before either starts.
  await runMethod(lab, question, lab.settings);
  const { layers, alphas } = mapGrid(lab.engine.info);
  const start = performance.now();
  await fill(
    lab,
    cross(layers, alphas, (layer, alpha) => ({ ...lab.settings, layer, alpha })),
  );
  const seconds = (performance.now() - start) / 1000;
  await host.dispose();
  return seconds;
}

for (const question of questions.slice(0, ids.length || 3)) {
  const map = await timed(question, async (lab, cells) => {
    for (const cell of cells) await answerProbabilities(new Session(lab, question, cell), []);
  });
  const grid = await timed(question, (lab, cells) =>
    answerCells(cells, async (cell) => void (await runMethod(lab, question, cell))),
  );
  console.log(
    `${question.id}: scored in ${map.toFixed(1)} s, written in ${grid.toFixed(1)} s: ${(map / grid).toFixed(2)}`,
  );
}
