/// <reference types="@webgpu/types" />
import type { Tensor } from 'onnxruntime-common';

/** Dispatches that can be sent again, on whatever their buffers hold by then. */
export interface Recording {
  replay(): void;
  free(): void;
}

interface Dispatch {
  pipeline: GPUComputePipeline;
  group: GPUBindGroupDescriptor;
  workgroups: Parameters<GPUComputePassEncoder['dispatchWorkgroups']>;
  /** What its uniform buffer held when it was submitted. The runtime reuses those buffers. */
  uniforms?: Uint8Array<ArrayBuffer>;
}

const buffersOf = ({ entries }: GPUBindGroupDescriptor): GPUBuffer[] =>
  Array.from(entries, ({ resource }) => (resource as GPUBufferBinding).buffer);
const isUniform = ({ usage }: GPUBuffer): boolean => (usage & GPUBufferUsage.UNIFORM) !== 0;

/** Tells `heard` of every method call. What it returns takes the place of the call's result. */
function overheard<T extends object>(
  target: T,
  heard: (method: keyof T, args: never[], result: never) => unknown,
): T {
  return new Proxy(target, {
    get:
      (_, method) =>
      (...args: never[]) => {
        const result = Reflect.apply(target[method as keyof T] as () => never, target, args) as never;
        return heard(method as keyof T, args, result) ?? result;
      },
  });
}

/**
 * Notes what `run` sends to the device. Gives nothing where it did anything but dispatch over buffers that still
 * exist, since a replay would then differ.
 */
export async function record(device: GPUDevice, run: () => Promise<unknown>): Promise<Recording | undefined> {
  const dispatches: Dispatch[] = [];
  const groups = new Map<GPUBindGroup, GPUBindGroupDescriptor>();
  const written = new Map<GPUBuffer, Uint8Array<ArrayBuffer>>();
  const undo: (() => void)[] = [];
  let submitted = 0;
  let repeatable = true;

  /** Like `overheard`, for one method of an object that the runtime already holds. */
  function listen<T extends object>(
    target: T,
    method: keyof T,
    heard: (args: never[], result: never) => unknown,
  ): void {
    if (Object.hasOwn(target, method)) return;
    const original = target[method] as () => never;
    const listening = (...args: never[]): unknown => {
      const result = Reflect.apply(original, target, args) as never;
      return heard(args, result) ?? result;
    };
    Object.assign(target, { [method]: listening });
    undo.push(() => delete target[method]);
  }

  function listenedPass(pass: GPUComputePassEncoder): GPUComputePassEncoder {
    let pipeline: GPUComputePipeline | undefined;
    let group: GPUBindGroupDescriptor | undefined;
    return overheard(pass, (method, args) => {
      if (method === 'setPipeline') pipeline = args[0];
      else if (method === 'setBindGroup' && args[0] === 0 && args.length === 2) group = groups.get(args[1]!);
      else if (method === 'dispatchWorkgroups' && pipeline && group) {
        dispatches.push({ pipeline, group, workgroups: args as unknown as Dispatch['workgroups'] });
      } else if (method !== 'end') repeatable = false;
    });
  }

  listen(device, 'createCommandEncoder', (_, encoder: GPUCommandEncoder) =>
    overheard(encoder, (method, _args, pass) => {
      // The runtime wipes every scratch buffer that it reuses. No kernel of a step reads what was not written.
      if (!['beginComputePass', 'clearBuffer', 'finish'].includes(method)) repeatable = false;
      return method === 'beginComputePass' ? listenedPass(pass) : undefined;
    }),
  );
  listen(device, 'createBuffer', ([descriptor]) => {
    if ((descriptor! as GPUBufferDescriptor).mappedAtCreation) repeatable = false;
  });
  listen(device, 'createBindGroup', ([descriptor], group) => {
    groups.set(group, descriptor!);
    for (const buffer of buffersOf(descriptor!)) listen(buffer, 'destroy', () => void (repeatable = false));
  });
  listen(device.queue, 'writeBuffer', (args) => {
    const [buffer, offset, data, start = 0, length] = args as unknown as [
      GPUBuffer,
      number,
      unknown,
      number?,
      number?,
    ];
    if (!isUniform(buffer) || offset !== 0 || !(data instanceof Uint8Array)) repeatable = false;
    else written.set(buffer, data.slice(start, length && start + length));
  });
  listen(device.queue, 'submit', () => {
    for (const dispatch of dispatches.slice(submitted)) {
      const [buffer, ...others] = buffersOf(dispatch.group).filter(isUniform);
      dispatch.uniforms = buffer && written.get(buffer);
      if (others.length > 0 || (buffer && !dispatch.uniforms)) repeatable = false;
    }
    submitted = dispatches.length;
  });

  try {
    await run();
  } finally {
    for (const restore of undo) restore();
  }
  return repeatable && submitted > 0 && submitted === dispatches.length
    ? recordingOf(device, dispatches)
    : undefined;
}

/** Gives each dispatch a slot of its own for its uniforms, so that a replay uploads nothing. */
function recordingOf(device: GPUDevice, dispatches: Dispatch[]): Recording {
  const alignment = device.limits.minUniformBufferOffsetAlignment;
  const longest = Math.max(1, ...dispatches.map(({ uniforms }) => uniforms?.length ?? 0));
  const size = Math.ceil(longest / alignment) * alignment;
  const bytes = new Uint8Array(size * dispatches.length);
  const buffer = device.createBuffer({
    size: bytes.length,
    usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
  });
  const bindGroups = dispatches.map(({ group, uniforms }, index) => {
    const offset = index * size;
    bytes.set(uniforms ?? [], offset);
    const entries = Array.from(group.entries, (entry) =>
      isUniform((entry.resource as GPUBufferBinding).buffer)
        ? { ...entry, resource: { buffer, offset, size } }
        : entry,
    );
    return device.createBindGroup({ layout: group.layout, entries });
  });
  device.queue.writeBuffer(buffer, 0, bytes);

  return {
    replay() {
      const commands = device.createCommandEncoder();
      const pass = commands.beginComputePass();
      dispatches.forEach(({ pipeline, workgroups }, index) => {
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, bindGroups[index]);
        pass.dispatchWorkgroups(...workgroups);
      });
      pass.end();
      device.queue.submit([commands.finish()]);
    },
    free: () => buffer.destroy(),
  };
}

/** Everything that a run's commands depend on: its tensors' names and shapes, and their buffers or values. */
export function bindingsOf(...named: Record<string, Tensor>[]): unknown[] {
  const bindings: unknown[] = [];
  for (const [name, tensor] of named.flatMap((tensors) => Object.entries(tensors))) {
    bindings.push(
      name,
      ...tensor.dims,
      tensor.location === 'gpu-buffer' ? tensor.gpuBuffer : tensor.data.join(),
    );
  }
  return bindings;
}

/**
 * Decoding repeats one run, and walking the graph can take the host longer than the GPU takes to compute it. So
 * the second of equal runs in a row is recorded, and later ones are replayed.
 *
 * The runtime's own graph capture binds a session to one set of buffers and shapes for good, so prompts and
 * every KV cache would each need a session with its own copy of the weights.
 */
export class Replayer {
  private bindings: unknown[] = [];
  private tried = false;
  private recording: Recording | undefined;

  async run(device: GPUDevice, bindings: unknown[], run: () => Promise<unknown>): Promise<void> {
    if (bindings.length !== this.bindings.length || bindings.some((each, i) => each !== this.bindings[i])) {
      this.forget();
      await run();
      this.bindings = bindings;
    } else if (this.recording) {
      this.recording.replay();
    } else if (this.tried) {
      await run();
    } else {
      this.tried = true;
      this.recording = await record(device, run);
    }
  }

  /** Drops the recording. Call it before any other use of the runtime, which may then give away or destroy the scratch buffers. */
  forget(): void {
    this.recording?.free();
    this.recording = undefined;
    this.bindings = [];
    this.tried = false;
  }
}
