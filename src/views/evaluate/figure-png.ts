import type { Figure } from '../../report/figures/svg.ts';

/** At the default scale, a figure 6 inches wide has over 300 dots per inch. Needs the page, not a worker. */
export async function figurePng({ svg, width, height }: Figure, scale = 4): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: 'image/png' });
}
