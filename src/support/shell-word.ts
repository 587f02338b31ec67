/** One word of a command line that somebody else will run. */
export function shellWord(text: string): string {
  if (/^[\w/.:@+-]+$/.test(text)) return text;
  return process.platform === "win32" ? `"${text}"` : `'${text.replaceAll("'", "'\\''")}'`;
}
