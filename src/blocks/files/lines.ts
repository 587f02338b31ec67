/** The lines of a text, each with its ending. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function withFinalNewline(text: string): string {
  return text.endsWith("\n") ? text : `${text}\n`;
}

export function withUnixEndings(text: string): string {
  return text.replaceAll("\r\n", "\n");
}
