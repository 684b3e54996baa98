/** When Auto's GPU is lost under a loaded model, the model is loaded again on wasm. The choice stays Auto. */
import { prebuiltOf } from '../models/model-id.ts';
import { MAX_TAB_BYTES, sizesOf } from '../models/needs.ts';
import { loadModel, type ModelState, useModel } from './model.ts';

function canMoveToWasm({ info, started, choice, needs }: ModelState): boolean {
  if (info?.backend !== 'webgpu' || started?.backend !== 'auto' || prebuiltOf(started.id)) return false;
  const { prepared } = (choice === started && needs) || sizesOf(info, started.weights);
  return prepared <= MAX_TAB_BYTES;
}

async function moveToWasm(cause: string): Promise<void> {
  await loadModel('wasm');
  const { info, notes = [] } = useModel.getState();
  if (info?.backend !== 'wasm') return;
  const note = `${cause}, so the model now runs on wasm. Work that was under way has stopped: run it again.`;
  useModel.setState({ notes: [note, ...notes] });
}

useModel.subscribe(({ loss }, before) => {
  if (!loss || loss === before.loss || !canMoveToWasm(before)) return;
  void moveToWasm(loss.code === 'out-of-memory' ? 'The GPU ran out of memory' : 'The GPU was lost');
});
