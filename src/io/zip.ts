/** zip.js, set to start no workers: the page calls it from a worker already. Import it only from here. */
import { configure } from '@zip.js/zip.js';

configure({ useWebWorkers: false });

export {
  BlobReader,
  BlobWriter,
  type FileEntry,
  TextReader,
  Uint8ArrayReader,
  Uint8ArrayWriter,
  ZipReader,
  ZipWriter,
} from '@zip.js/zip.js';
