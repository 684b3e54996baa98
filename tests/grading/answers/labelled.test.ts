import { expect, test } from 'vitest';
import { compareWithLabel, labelledReplies } from '../../../scripts/labelled-replies.ts';

test('the rules agree with the labelled replies as docs/methods.md says, and credit none that is not right', async () => {
  const counts = { agrees: 0, missed: 0, misread: 0 };
  for (const label of labelledReplies()) {
    const { grade, agreement } = await compareWithLabel(label);
    counts[agreement]++;
    if (grade.correct) expect(label.verdict, label.reply).toBe('right');
  }
  expect(counts).toEqual({ agrees: 129, missed: 20, misread: 1 });
});
