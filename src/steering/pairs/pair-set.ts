/** Reads folders of pairs. Their vectors are read a layer at a time, but for a few small files. */
import { group } from 'd3-array';
import { UserError } from '../../core/errors.ts';
import { isSameCheckpoint, modelIdentity } from '../../core/model-info.ts';
import { comparable } from '../../core/settings.ts';
import { describeDifferences, differences } from '../../io/record-log.ts';
import { readLog } from '../../io/record-log-read.ts';
import { openSafetensors, type Safetensors } from '../../io/safetensors.ts';
import { type ByteSource, bytesSource } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';
import { questionHash, type Transition } from '../trigger/card.ts';
import {
  emptyTally,
  layerTensor,
  PAIRS_FILE,
  PAIRS_LOG,
  type PairsHeader,
  type PairsTally,
  plannedPairs,
  tallyRecord,
  vectorsFile,
} from './format.ts';

export interface PairsFolder {
  store: Store;
  folder: string;
}

export interface StoredPair {
  /** What the encoder reads. */
  text: string;
  /** Its `questionHash`. */
  hash: string;
  transition: Transition;
  /** An index into the folders that were opened, the path of the vectors in that folder's store, and the row there. */
  folder: number;
  file: string;
  row: number;
}

export interface PairSet extends Pick<PairsHeader, 'model' | 'settings'> {
  datasets: string[];
  /** In an order that does not depend on how the job was sharded or resumed. */
  pairs: StoredPair[];
  tally: PairsTally;
  notes: { code: 'unfinished' | 'repeats'; text: string }[];
  /** One layer's Δ of these pairs, as the rows of a matrix. */
  readLayer(layer: number, pairs: readonly StoredPair[]): Promise<Float32Array>;
}

/** What must be equal for two folders' Δ to mean the same. */
function meaningOf({ model, settings }: PairsHeader, first: PairsHeader): object {
  const { layers, hiddenSize, adapter } = model;
  const checkpoint = isSameCheckpoint(first.model, model) ? first.model : model;
  const { pool, options, prompts, system } = comparable(settings);
  return {
    model: { ...modelIdentity({ ...checkpoint, adapter }), weights: undefined, layers, hiddenSize },
    settings: { pool, options, prompts, system },
  };
}

/** A slow job leaves many small files, and in a browser each read costs more than its bytes do. */
export const HELD_BYTES = { file: 4e6, all: 64e6 };

function layerReader(folders: readonly PairsFolder[], width: number): PairSet['readLayer'] {
  const opened = new Map<string, Safetensors>();
  const damaged = (file: string, fault: string): UserError =>
    new UserError('damaged-file', `${file} ${fault}. Copy its folder again, or make these pairs anew.`);

  let held = 0;
  async function holdIfSmall(source: ByteSource): Promise<ByteSource> {
    if (source.size > HELD_BYTES.file || held + source.size > HELD_BYTES.all) return source;
    held += source.size;
    return bytesSource(source.name, await source.read(0, source.size));
  }

  async function readTensor(key: string, { folder, file }: StoredPair, layer: number): Promise<Float32Array> {
    if (!opened.has(key)) {
      const source = await folders[folder]!.store.open(file);
      if (!source) throw damaged(file, 'is missing');
      opened.set(key, await openSafetensors(await holdIfSmall(source)));
    }
    const tensor = opened.get(key)!.tensors.get(layerTensor(layer));
    if (tensor?.shape.length !== 2 || tensor.shape[1] !== width)
      throw damaged(file, `has no vectors of width ${width} for layer ${layer}`);
    return tensor.read(0, tensor.shape[0]! * width);
  }

  return async (layer, pairs) => {
    const byFile = group(pairs.keys(), (at) => `${pairs[at]!.folder}:${pairs[at]!.file}`);
    const rows = new Float32Array(pairs.length * width);
    for (const [key, places] of byFile) {
      const values = await readTensor(key, pairs[places[0]!]!, layer);
      for (const at of places) {
        const { file, row } = pairs[at]!;
        const delta = values.subarray(row * width, (row + 1) * width);
        if (delta.length < width) throw damaged(file, `has no row ${row}`);
        if (!Number.isFinite(delta.reduce((sum, value) => sum + value, 0)))
          throw damaged(file, `has a value that is not finite, in row ${row} of layer ${layer}`);
        rows.set(delta, at * width);
      }
    }
    return rows;
  };
}

/** Joins shards, and pairs from several datasets. A pair that two folders hold counts once. */
export async function openPairs(folders: readonly PairsFolder[]): Promise<PairSet> {
  const headers: PairsHeader[] = [];
  const found = new Map<string, StoredPair>();
  const notes: PairSet['notes'] = [];
  let tally = emptyTally();
  let repeats = 0;

  for (const [at, { store, folder }] of folders.entries()) {
    const source = await store.open(`${folder}/${PAIRS_FILE}`);
    if (!source)
      throw new UserError('bad-input', `${folder} is not a folder of pairs: it has no ${PAIRS_FILE}.`);
    let records = 0;
    const { header } = await readLog(source, PAIRS_LOG, () => (record) => {
      records++;
      if (record.type === 'pair') {
        const { text, question, transition, part, row } = record;
        const hash = questionHash(question);
        const key = JSON.stringify([hash, text, question.choices]);
        if (found.has(key)) return void repeats++;
        found.set(key, { text, hash, transition, folder: at, file: `${folder}/${vectorsFile(part)}`, row });
      }
      tally = tallyRecord(tally, record);
    });
    const first = headers[0] ?? header;
    const unlike = differences(meaningOf(first, first), meaningOf(header, first));
    if (unlike.length > 0) {
      const sides = describeDifferences(unlike, [`in ${folders[0]!.folder}`, `in ${folder}`]);
      throw new UserError(
        'bad-input',
        `These pairs were not made alike: ${sides}. Train on them separately.`,
      );
    }
    headers.push(header);
    const planned = plannedPairs(header);
    if (records < planned)
      notes.push({
        code: 'unfinished',
        text: `${folder} is unfinished: it has ${records} of its ${planned} questions.`,
      });
  }
  if (repeats > 0)
    notes.push({ code: 'repeats', text: `Pairs that repeat a question, and are left out: ${repeats}.` });

  const { model, settings } = headers[0]!;
  return {
    model,
    settings,
    datasets: [...new Set(headers.map(({ dataset }) => dataset.name))],
    pairs: [...found.keys()].sort().map((key) => found.get(key)!),
    tally,
    notes,
    readLayer: layerReader(folders, model.hiddenSize),
  };
}
