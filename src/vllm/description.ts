/** All that the engine needs to know of a model whose weights are on a server. */
import type { ModelInfo } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import type { Tuning } from '../core/tuning.ts';
import type { Repository } from '../io/repository.ts';
import { withAdapter } from '../models/adapt.ts';
import { openAdapter } from '../models/adapter.ts';
import { shapeOf } from '../models/architectures/table.ts';
import type { ChatFiles } from '../models/chat-template.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import { unsupported } from '../models/files.ts';

/** Plain JSON, which `serve` hands to the page. */
export interface ServedDescription {
  info: Omit<ModelInfo, 'backend' | 'device' | 'weights' | 'thinking' | 'server'>;
  chat: ChatFiles;
  tuning?: Tuning;
  /** The model's name on the server, where the user gave it. */
  servedAs?: string;
}

/** Downloads none of the model's weights. */
export async function describeServed(
  files: { repository: Repository; adapter?: Repository },
  watch: Watch,
): Promise<ServedDescription> {
  const checkpoint = await openCheckpoint(files.repository, watch);
  if (!checkpoint.config)
    unsupported(
      files.repository.name,
      'with --server, --model names a model that has a config.json, not GGUF',
    );
  const adapter = files.adapter && (await openAdapter(files.adapter, watch));
  const { config, chat, tuning } = await (adapter ? withAdapter(checkpoint, adapter) : checkpoint).describe(
    watch,
  );
  const info = {
    ...checkpoint.origin,
    ...shapeOf(config),
    ...(adapter && { adapter: adapter.revision, adapterName: adapter.name }),
    ...(tuning && { protocol: tuning.protocol }),
  };
  return { info, chat, tuning };
}
