import type { ModelInfo } from '../core/model-info.ts';

/** Few at a time on a CPU, where a wide batch is no faster and only holds back the first results. */
export const concurrencyOf = ({ backend }: Pick<ModelInfo, 'backend'>): number =>
  backend === 'webgpu' ? 16 : 4;
