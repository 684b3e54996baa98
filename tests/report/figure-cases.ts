/** Studies whose figures are hard to lay out. */
import { methodsDesign, steeringDesign, thresholdsDesign } from '../../src/eval/plans.ts';
import { buildReport, type Report } from '../../src/report/report.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab({}, { halt: 'end' });
const methods = methodsDesign(settings, ['vanilla', 'always', 'utd']);
const sums = (count: number, name = 'sums') => ({ dataset: { name, questions: numberedQuestions(count) } });
const said = (answer?: number) => (answer ? `The answer is ${answer}.` : 'No idea.');

/** The first five questions each make a part of the transitions bar alone; the rest stay right. */
const rarely: typeof reply = (prompt) => {
  const at = Number(/#(\d+)#/.exec(prompt)![1]);
  const [before, after] = [
    [8, 7],
    [undefined, 7],
    [7, 8],
    [7, undefined],
    [8, 8],
  ][at] ?? [7, 7];
  return said(prompt.split('<assistant>').length === 2 ? before : after);
};

const reportOf = async (...logs: ReturnType<typeof scriptedStudy>[]): Promise<Report> =>
  buildReport((await Promise.all(logs)).map(({ study }) => study));

function trainedOn(share: number) {
  const { trigger, ...rest } = scriptedLab();
  const lab = { ...rest, trigger: { ...trigger, card: { ...trigger.card, share } } };
  return scriptedStudy(methodsDesign({ ...settings, alpha: 4 * share }, ['vanilla', 'steer']), { lab });
}

export const CASES = {
  plain: await reportOf(scriptedStudy(methods)),
  rare: await reportOf(
    scriptedStudy(
      methodsDesign(settings, ['vanilla', 'always']),
      { lab: scriptedLab({ reply: rarely }) },
      sums(120),
    ),
  ),
  perfect: await reportOf(scriptedStudy(methods, { lab: scriptedLab({ reply: () => said(7) }) })),
  budget: await reportOf(
    scriptedStudy(thresholdsDesign(settings, { windows: [1], taus: [1, 2.1], budget: 36 })),
  ),
  controls: await reportOf(
    scriptedStudy(
      steeringDesign(settings, {
        layers: [1],
        alphas: [0.25, 0.5, 1.5, 2.5, 4.5],
        sources: ['trigger', 'shuffled', 'random'],
        controlAlphas: [2.5],
      }),
    ),
  ),
  controlLines: await reportOf(
    scriptedStudy(
      steeringDesign(settings, { layers: [1], alphas: [1.5, 3.5], sources: ['trigger', 'random'] }),
    ),
  ),
  longNames: await reportOf(
    ...['日本語の算数の問題で追加学習したモデルの二回目の実験', 'a fine-tuned model with a long label'].map(
      (label) => scriptedStudy(methods, {}, { ...sums(12, '小学校の算数の文章題'.repeat(6)), label }),
    ),
  ),
  shares: buildReport(
    (await Promise.all([trainedOn(0.25), trainedOn(1)])).map(({ study }) => ({
      ...study,
      header: { ...study.header, settings },
    })),
  ),
};
