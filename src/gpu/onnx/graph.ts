import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  type AttributeProtoSchema,
  type GraphProtoSchema,
  ModelProtoSchema,
  type NodeProtoSchema,
  TensorProto_DataLocation as DataLocation,
  TensorProto_DataType as DataType,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';

const TYPES = {
  float32: DataType.FLOAT,
  uint8: DataType.UINT8,
  int32: DataType.INT32,
  int64: DataType.INT64,
  bool: DataType.BOOL,
};
type ElementType = keyof typeof TYPES;

/** The name of a tensor in a graph. */
export type Value = string;
/** A bare number is an integer. */
type Attribute = number | number[] | string | { float: number } | Graph;
type Attributes = Record<string, Attribute>;

/** Operators outside the ONNX standard are written "com.microsoft.Name". */
const CONTRIB = 'com.microsoft';

/** Writes an ONNX graph, one operator at a time. */
export class Graph {
  private readonly nodes: MessageInitShape<typeof NodeProtoSchema>[] = [];
  private readonly inputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];
  private readonly outputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];

  /** A branch shares its parent's names and constants. */
  constructor(
    private readonly shared = {
      names: 0,
      initializers: [] as MessageInitShape<typeof TensorProtoSchema>[],
      integers: new Map<string, Value>(),
    },
  ) {}

  /** A dimension that is text may differ from run to run. */
  input(name: string, type: ElementType, dims: (number | string)[]): Value {
    const dim = dims.map((size) => ({
      value:
        typeof size === 'string'
          ? { case: 'dimParam' as const, value: size }
          : { case: 'dimValue' as const, value: BigInt(size) },
    }));
    this.inputs.push({
      name,
      type: { value: { case: 'tensorType', value: { elemType: TYPES[type], shape: { dim } } } },
    });
    return name;
  }

  /** Lets a run fetch an f32 value. */
  output(name: Value): Value {
    this.outputs.push({ name, type: { value: { case: 'tensorType', value: { elemType: TYPES.float32 } } } });
    return name;
  }

  op(type: string, inputs: Value[], attributes: Attributes = {}): Value {
    return this.opWithOutputs(type, inputs, [true], attributes)[0];
  }

  /** `wanted` tells which of the operator's outputs to compute. */
  opWithOutputs<const Wanted extends readonly boolean[]>(
    type: string,
    inputs: Value[],
    wanted: Wanted,
    attributes: Attributes = {},
  ): { [Index in keyof Wanted]: Value } {
    const opType = type.replace(`${CONTRIB}.`, '');
    const outputs = wanted.map((isWanted) => (isWanted ? this.name(opType) : ''));
    this.nodes.push({
      name: outputs[0],
      opType,
      domain: opType === type ? '' : CONTRIB,
      input: inputs,
      output: outputs,
      attribute: Object.entries(attributes).map(([name, value]) => ({ name, ...Graph.attribute(value) })),
    });
    return outputs as { [Index in keyof Wanted]: Value };
  }

  reshape(value: Value, ...dims: number[]): Value {
    return this.op('Reshape', [value, this.integers(...dims)]);
  }

  split<const Sizes extends readonly number[]>(
    value: Value,
    axis: number,
    sizes: Sizes,
  ): { [I in keyof Sizes]: Value } {
    const wanted = sizes.map(() => true);
    return this.opWithOutputs('Split', [value, this.integers(...sizes)], wanted, { axis }) as {
      [I in keyof Sizes]: Value;
    };
  }

  /** Runs only the branch that the boolean input chooses. */
  branch(condition: Value, ifTrue: (graph: Graph) => Value, ifFalse: (graph: Graph) => Value): Value {
    const build = (body: (graph: Graph) => Value): Graph => {
      const graph = new Graph(this.shared);
      graph.output(body(graph));
      return graph;
    };
    return this.op('If', [condition], { then_branch: build(ifTrue), else_branch: build(ifFalse) });
  }

  integers(...values: number[]): Value {
    const { integers } = this.shared;
    const key = values.join();
    if (!integers.has(key)) {
      integers.set(key, this.initializer('int64', [values.length], { int64Data: values.map(BigInt) }));
    }
    return integers.get(key)!;
  }

  floats(dims: number[], { buffer, byteOffset, byteLength }: Float32Array<ArrayBuffer>): Value {
    return this.initializer('float32', dims, { rawData: new Uint8Array(buffer, byteOffset, byteLength) });
  }

  /** A constant that stays in a file beside the graph. */
  external(type: 'float32' | 'uint8', dims: number[], file: string, offset: number): Value {
    const length = dims.reduce((bytes, size) => bytes * size, type === 'float32' ? 4 : 1);
    return this.initializer(type, dims, {
      dataLocation: DataLocation.EXTERNAL,
      externalData: Object.entries({ location: file, offset, length }).map(([key, value]) => ({
        key,
        value: String(value),
      })),
    });
  }

  serialize(): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: 10n,
      opsetImport: [
        { domain: '', version: 21n },
        { domain: CONTRIB, version: 1n },
      ],
      graph: { ...this.body(), initializer: this.shared.initializers },
    });
    return toBinary(ModelProtoSchema, model);
  }

  private name(kind: string): Value {
    return `${kind}_${this.shared.names++}`;
  }

  private initializer(
    type: ElementType,
    dims: number[],
    data: Omit<MessageInitShape<typeof TensorProtoSchema>, '$typeName'>,
  ): Value {
    const name = this.name('constant');
    this.shared.initializers.push({ ...data, name, dataType: TYPES[type], dims: dims.map(BigInt) });
    return name;
  }

  private body(): Omit<MessageInitShape<typeof GraphProtoSchema>, '$typeName'> {
    return { name: this.name('graph'), node: this.nodes, input: this.inputs, output: this.outputs };
  }

  private static attribute(
    value: Attribute,
  ): Omit<MessageInitShape<typeof AttributeProtoSchema>, '$typeName'> {
    if (typeof value === 'number') return { type: AttributeType.INT, i: BigInt(value) };
    if (typeof value === 'string') return { type: AttributeType.STRING, s: new TextEncoder().encode(value) };
    if (Array.isArray(value)) return { type: AttributeType.INTS, ints: value.map(BigInt) };
    if (value instanceof Graph) return { type: AttributeType.GRAPH, g: value.body() };
    return { type: AttributeType.FLOAT, f: value.float };
  }
}

/** A graph of one operator, for finding out whether a backend starts at all. */
export function smallestGraph(): Uint8Array {
  const graph = new Graph();
  graph.output(graph.op('Neg', [graph.input('x', 'float32', [1])]));
  return graph.serialize();
}
