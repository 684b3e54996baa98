/** Counts, for each method of a log with its texts, the deliberations that keep the trained form. */
import { readRun, readStudies } from '../src/eval/read.ts';
import { fileSource } from '../src/io/disk-store.ts';
import { keepsForm } from './trained-form.ts';

for (const opened of await readStudies(
  await Promise.all(process.argv.slice(2).map((file) => fileSource(file))),
)) {
  for (const [method, results] of opened.study.results) {
    const runs = await Promise.all([...results.values()].map((result) => readRun(opened, result)));
    const deliberations = runs.filter(({ phases }) => phases.length > 1);
    const kept = deliberations.filter(({ phases }) => keepsForm(phases)).length;
    if (deliberations.length > 0) console.log(`${method}: ${kept} of ${deliberations.length} keep the form.`);
  }
}
