/** Whether each way to shorten the thinking saves as many tokens as hoped, and keeps the accuracy. */
import { type Claim, claimTable } from './claim-table.ts';
import type { ArmSummary, Summary } from './metrics.ts';
import { difference, finalScores } from './scores.ts';
import { negated } from './stats/estimate.ts';
import { relativeChange } from './stats/paired.ts';
import type { TableBody } from './table.ts';

const HOPE = { savedPercent: 40, lostPoints: 2 };

const RULE =
  'Tokens saved are in percent of the plain run’s, with read-outs charged, and accuracy is in points. Supported: ' +
  `the 95% intervals lie above ${HOPE.savedPercent}% saved and above −${HOPE.lostPoints} points. Not supported: ` +
  'one lies below its bound. A figure within 3 ÷ n of its bound decides nothing. The verdicts are not corrected for their number.';

const shortens = ({ method, settings }: ArmSummary): boolean =>
  method.endsThinking
    ? !(method.reads.includes('waits') && settings.waits)
    : Boolean(method.steers && method.replacesFirst) && settings.source === 'vector' && settings.alpha < 0;

export function savingClaimsTable({ arms, compared, measure }: Summary): TableBody | undefined {
  const plain = arms.find(({ method }) => method.baseline);
  const thinks = compared.some((index) => plain?.results.get(index)!.thinking?.length);
  if (!plain || !thinks || measure !== 'accuracy') return undefined;
  const tokensOf = ({ results }: ArmSummary): number[] => compared.map((index) => results.get(index)!.tokens);
  const claims = arms.filter(shortens).map((arm, at): Claim => {
    const change = relativeChange(tokensOf(arm), tokensOf(plain));
    const gain = difference(measure, compared, finalScores(arm.results), finalScores(plain.results));
    return {
      name: `${at + 1}. ${arm.name}`,
      question: `Does it save ${HOPE.savedPercent}% of the tokens, and lose under ${HOPE.lostPoints} points?`,
      parts: [
        { name: 'tokens saved', gain: change && negated(change), bound: HOPE.savedPercent / 100 },
        {
          name: `accuracy − ${plain.name}`,
          // Its p tests another bound, 0.
          gain: gain && { ...gain, p: undefined },
          bound: -HOPE.lostPoints / 100,
        },
      ],
      note: `The token limit cut off ${plain.answers.cutOff.length} of ${compared.length} plain runs, and ${arm.answers.cutOff.length} of these.`,
    };
  });
  return { ...claimTable('Shorter thinking', claims, RULE), id: 'saving' };
}
