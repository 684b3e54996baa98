/** Hands a file to the browser's downloads. */
export function download(name: string, content: Blob | string): void {
  const link = document.createElement('a');
  // A type that says nothing keeps the browser from changing the name's ending.
  link.href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
