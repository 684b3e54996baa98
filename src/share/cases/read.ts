import { type Case, checkCasesSize, parseCases } from './case.ts';
import type { ByteSource } from '../../io/source.ts';
import { decodeText } from '../../tasks/rows/text.ts';

export async function readCases(source: ByteSource): Promise<Case[]> {
  checkCasesSize(source.name, source.size);
  return parseCases(decodeText(source.name, await source.read(0, source.size)).text, source.name);
}
