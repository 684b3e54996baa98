/** From contrasting texts or a log to a control vector, and its file. */
import { z } from 'zod';
import { chosenLayers, listLayers } from '../core/layers.ts';
import { commandLineText } from '../core/message.ts';
import { validate } from '../core/validate.ts';
import { expandHome } from '../io/node-paths.ts';
import { withOutputFile, type Write } from '../io/output-file.ts';
import { A_VECTOR } from '../lab/export-vector.ts';
import { contrastExamples, type Examples, layersToMake, readExamples } from '../lab/make-vector.ts';
import { openLogs } from '../lab/node-logs.ts';
import { checkExportable, formatOf, vectorFileParts } from '../steering/control-vector-file.ts';
import { contrastsIn } from '../steering/make/contrasts.ts';
import { jsonRow, tableOfRows } from '../tasks/rows/json.ts';
import type { CallContext } from './lab.ts';
import type { Given } from './options.ts';
import type { MadeVector, MakeVectorOptions } from './types.ts';

const examplesSchema = z.union(
  [z.string().min(1), z.array(z.unknown())],
  'expected a path, or an array of rows',
);

async function openExamples(given: unknown, options: Given<MakeVectorOptions>): Promise<Examples> {
  const place = validate(examplesSchema, given, 'The examples');
  if (typeof place === 'string') return readExamples((await openLogs([expandHome(place)]))[0]!, options);
  const name = 'The array';
  const rows = place.map((row, at) => jsonRow(name, `row ${at + 1}`, row));
  return contrastExamples(contrastsIn(name, tableOfRows(name, 'JSON', rows)), options);
}

export async function makeVector(
  { host, monitor }: CallContext,
  given: unknown,
  options: Given<MakeVectorOptions>,
): Promise<MadeVector> {
  const out = options.out && expandHome(options.out);
  const format = out ? formatOf(out) : 'safetensors';
  checkExportable(chosenLayers(options.layers ?? [], []), format);
  const examples = await openExamples(given, options);
  for (const note of examples.notes) monitor.onNote?.(commandLineText(note));

  async function make(write?: Write): Promise<MadeVector> {
    const engine = await host().engine(monitor);
    const layers = layersToMake(options, engine.info, format === 'gguf' ? 1 : 0);
    const directions = await examples.directions(engine, layers, monitor);
    if (write) {
      await write(vectorFileParts(directions, engine.info, format));
      monitor.onNote?.(
        `Wrote ${out}: layers ${listLayers(directions.keys())} of ${engine.info.name}, from ${examples.summary}.`,
      );
    }
    return { directions, positives: examples.positives, negatives: examples.negatives };
  }
  return out ? withOutputFile(out, A_VECTOR, make) : make();
}
