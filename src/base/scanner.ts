/** A position in a text that is read from left to right. Every pattern given to it must be sticky. */
export class Scanner {
  protected readonly text: string;
  protected at: number;

  constructor(text: string, at = 0) {
    this.text = text;
    this.at = at;
  }

  protected peek(): string {
    return this.text.charAt(this.at);
  }

  protected sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  protected take(pattern: RegExp): string {
    const start = this.at;
    if (this.sees(pattern)) this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }
}
