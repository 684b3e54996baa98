import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { methodsDesign } from '../../src/eval/plans.ts';
import { diskStore } from '../../src/io/disk-store.ts';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';
import { scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const REPLY = '=1, "null"\nNA. The answer is 7.';

const READ = `
import json, sys
import pandas as pd

def summary(read):
    runs, tokens = read("runs"), read("tokens")
    joined = tokens[tokens.phase == 0].merge(runs, on="run")
    return {
        "accuracy": runs.groupby("method").correct.mean().to_dict(),
        "types": [runs[name].dtype.kind for name in ["correct", "tokens", "peak_surprisal"]],
        "final_text": runs.final_text[0],
        "spelled": "".join(joined[joined.run == 0].text),
    }

folder = sys.argv[1]
print(json.dumps({
    "parquet": summary(lambda name: pd.read_parquet(f"{folder}/{name}.parquet")),
    "csv": summary(lambda name: pd.read_csv(f"{folder}/{name}.csv", keep_default_na=False, na_values=[""])),
}))
`;

test('pandas reads what report --export writes, in both formats', async () => {
  const folder = scratch();
  const lab = scriptedLab({ reply: (prompt) => (prompt.includes('#0#') ? REPLY : 'The answer is 8.') });
  await scriptedStudy(methodsDesign(lab.settings, ['vanilla', 'utd']), { lab, store: diskStore(folder) });
  const { code, stderr } = await cli(['report', path.join(folder, 'log'), '--export', folder]);
  expect(code, stderr).toBe(0);

  const { parquet, csv } = JSON.parse(execFileSync('python', ['-c', READ, folder], { encoding: 'utf8' }));
  const figures = { accuracy: { vanilla: 1 / 12, utd: 1 / 12 }, types: ['b', 'i', 'f'] };
  expect(parquet).toEqual({ ...figures, final_text: REPLY, spelled: REPLY });
  expect(csv).toEqual({ ...figures, final_text: `'${REPLY}`, spelled: `'${REPLY}` });
});
