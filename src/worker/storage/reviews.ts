/** Reviews of traces in an archive. The page keeps them itself, so they never enter the store. */
import { blobSource } from '../../io/source.ts';
import { checkReviewSize, readReview, type Review } from '../../retrace/review.ts';
import { readArchive } from './archive.ts';
import type { StoredFile } from './items.ts';

export const isReview = ({ path }: StoredFile): boolean => path.startsWith('reviews/');

export function reviewTexts(reviews: Review[]): Record<string, string> {
  return Object.fromEntries(reviews.map((review, at) => [`reviews/${at + 1}.json`, JSON.stringify(review)]));
}

export async function archivedReviews(archive: File): Promise<Review[]> {
  const reviews: Review[] = [];
  for (const file of (await readArchive(archive)).filter(isReview)) {
    const name = `${file.path} in ${archive.name}`;
    checkReviewSize({ name, size: file.size });
    const parts = [];
    for await (const chunk of file.chunks()) parts.push(chunk as Uint8Array<ArrayBuffer>);
    reviews.push(await readReview(blobSource(name, new Blob(parts))));
  }
  return reviews;
}
