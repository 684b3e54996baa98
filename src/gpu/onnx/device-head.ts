import type { Graph, Value } from './graph.ts';
import type { Prediction } from '../transformer.ts';
import type { DeviceBuffers } from './device-buffers.ts';
import type { Head } from './head.ts';
import { FLOATS_PER_ROW, joinStretches, STRETCHES, summaryKernel } from './summary-kernel.ts';

/**
 * One dispatch of our own kernel. On WebGPU the runtime has no LogSoftmax, so the logits would go to the host and
 * back, and its TopK sorts the whole vocabulary in well over a hundred dispatches.
 */
export function deviceHead(
  graph: Graph,
  logits: Value,
  vocabSize: number,
  buffers: DeviceBuffers,
  bare: boolean,
): Head {
  const { device } = buffers;
  graph.output(logits);
  const module = device.createShaderModule({ code: summaryKernel(vocabSize, bare) });
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });

  async function read(askedIds: number[], wantsDistribution: boolean): Promise<Prediction[]> {
    const rows = askedIds.length;
    const counts = { summary: rows * FLOATS_PER_ROW, logits: wantsDistribution ? rows * vocabSize : 0 };
    const entries = [
      buffers.storage('logits', 4 * rows * vocabSize),
      buffers.upload('askedIds', Int32Array.from(askedIds), [rows]).gpuBuffer,
      buffers.storage('summary', 4 * counts.summary),
    ].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const commands = device.createCommandEncoder();
    const pass = commands.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(STRETCHES, rows);
    pass.end();

    const values = await buffers.readAfter(commands, counts);
    return askedIds.map((_, row) => {
      const start = counts.summary + row * vocabSize;
      const own = wantsDistribution ? values.subarray(start, start + vocabSize) : undefined;
      return joinStretches(values.subarray(row * FLOATS_PER_ROW), bare, own);
    });
  }

  return {
    bind: (askedIds, wantsDistribution) => ({
      feeds: {},
      into: { [logits]: buffers.tensor('logits', [askedIds.length, vocabSize]) },
      fetch: [],
      read: () => read(askedIds, wantsDistribution),
    }),
  };
}
