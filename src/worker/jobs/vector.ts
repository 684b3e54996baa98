import { blobSource } from '../../io/source.ts';
import type { ControlVector } from '../../steering/control-vector.ts';
import { readControlVector } from '../../steering/control-vector-file.ts';

export function vector(file: File): Promise<ControlVector> {
  return readControlVector(blobSource(file.name, file));
}
