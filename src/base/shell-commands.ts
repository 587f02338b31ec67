// Splits a script into commands and words, to tell the commands that run from text that is only quoted.
// It expands nothing and refuses nothing. PowerShell is similar enough to be read the same way.

import { Scanner } from "./scanner.ts";

export interface Word {
  /** Without its quotes. */
  text: string;
  start: number;
  end: number;
}

export interface ShellCommand {
  words: Word[];
  /** What joins it to the command before: `&&`, `||`, `|`, `&`, `;`, `;;` or a line end. */
  joint?: string;
  /** `offset` is the end of the command before, without its comment. `depth` counts the brackets around the joint. */
  jointPlace?: { offset: number; depth: number };
  pipedFrom?: ShellCommand;
  /** The operators alone, such as `2>`. */
  redirections: string[];
  /** Its here-documents and here-strings. */
  input: string[];
  /** It stands inside `$(...)` or backticks. */
  isSubstituted: boolean;
  /** A bracket follows its words, as in `bash <(...)` or a pattern of `case`, so they are not a whole command. */
  isCut?: boolean;
}

const BLANK = /(?:[ \t\r]|[\\`]\r?\n)+|#.*/y;
const REDIRECTION = /(?:\d*(?:<<[<-]?|[<>]&|>[>|]?|<)|&>>?)(?!\()[ \t]*/y;
const JOINT = /&&|\|[|&]?|;;?|[&\n]/y;
const WORD_END = /[\s;&|()<>]/;
/** Before a letter, a backslash is more likely part of a Windows path. */
const ESCAPE = /\\[^\w.@]/y;
const ESCAPE_IN_QUOTES = /\\["$`\\\n]/y;
const ESCAPE_IN_DOCUMENT = /\\[$`\\\n]/y;
const SINGLE_QUOTED = /\$'(?:\\.|[^'\\])*'?|'[^']*'?/sy;
/** A shift in arithmetic, whose `<<` begins no here-document. */
const ARITHMETIC = /\$?\(\([^()`]*<<[^()`]*\)\)/y;
const LINE = /.*\r?\n?/y;

/** Every command in the order written, including those in `$(...)` and backticks. */
export function commandsIn(script: string): ShellCommand[] {
  return partsOf(script).filter(({ words }) => words.length > 0);
}

/** The commands outside `$(...)` and backticks. Only they decide the script's exit code. */
export function outerCommandsIn(script: string): ShellCommand[] {
  return commandsIn(script).filter(({ isSubstituted }) => !isSubstituted);
}

/** Like `commandsIn`, but a trailing `&` is kept too, as the joint of a command with no words. */
export function partsOf(script: string): ShellCommand[] {
  const reader = new Reader(script, []);
  reader.readCommands();
  return reader.commands.filter(({ words, joint }) => words.length > 0 || joint === "&");
}

/** Some words of a script as they are written there, quotes and all. */
export function asWritten(script: string, words: Word[]): string {
  return words.map(({ start, end }) => script.slice(start, end)).join(" ");
}

export function textsOf({ words }: ShellCommand): string[] {
  return words.map(({ text }) => text);
}

class Reader extends Scanner {
  readonly commands: ShellCommand[];
  #depth = 0;
  /** Here-documents that begin at the next line. */
  #documents: { command: ShellCommand; delimiter: string; expands: boolean }[] = [];

  constructor(script: string, commands: ShellCommand[], from = 0) {
    super(script, from);
    this.commands = commands;
  }

  readCommands(closer?: string, first: ShellCommand = this.#newCommand(closer !== undefined)): void {
    let [command, readUpTo] = [first, this.at];
    for (let next = this.peek(); next && next !== closer; next = this.peek()) {
      if (this.take(BLANK)) continue;
      const redirection = this.take(REDIRECTION);
      if (redirection) this.#readTarget(redirection, command, closer);
      else if (!this.take(ARITHMETIC)) {
        if (WORD_END.test(next)) command = this.#readBreak(command, readUpTo);
        else command.words.push(this.#readWord(closer));
      }
      readUpTo = this.at;
    }
    if (this.peek()) this.at++;
  }

  /** Reads a joint or a bracket, and gives the next command. If `before` has no words yet, it is that command. */
  #readBreak(before: ShellCommand, offset: number): ShellCommand {
    const isOver = before.words.length > 0;
    const command = isOver ? this.#newCommand(before.isSubstituted) : before;
    const joint = this.take(JOINT).replace("|&", "|");
    if (joint && !command.joint) Object.assign(command, { joint, jointPlace: { offset, depth: this.#depth } });
    if (!joint && isOver) before.isCut = true;
    if (joint === "|" && isOver) command.pipedFrom = before;
    if (joint === "\n") this.#readDocuments();
    if (joint || this.take(/./sy) !== "(") return command;
    this.#depth++;
    this.readCommands(")", command);
    this.#depth--;
    return this.#newCommand(before.isSubstituted);
  }

  #newCommand(isSubstituted: boolean): ShellCommand {
    const command = { words: [], redirections: [], input: [], isSubstituted };
    this.commands.push(command);
    return command;
  }

  #readTarget(redirection: string, current: ShellCommand, closer?: string): void {
    // A redirection after `)` applies to the group, and is recorded on the group's last command.
    const isGroups = current.words.length === 0 && /\)[ \t]*$/.test(this.text.slice(0, this.at - redirection.length));
    const command = (isGroups && this.commands.findLast(({ words }) => words.length > 0)) || current;
    const { text, start, end } = this.#readWord(closer);
    command.redirections.push(redirection.trimEnd());
    if (redirection.includes("<<<")) command.input.push(text);
    else if (redirection.includes("<<"))
      this.#documents.push({
        command,
        delimiter: text.replace(/^\\/, ""),
        expands: !/['"\\]/.test(this.text.slice(start, end)),
      });
  }

  #readDocuments(): void {
    for (const { command, delimiter, expands } of this.#documents.splice(0)) {
      const from = this.at;
      let text = "";
      for (let line = this.take(LINE); line && line.trim() !== delimiter; line = this.take(LINE)) text += line;
      const reader = new Reader(this.text.slice(0, from + text.length), this.commands, from);
      command.input.push(expands ? reader.#readQuoted() : text);
    }
  }

  #readWord(closer?: string): Word {
    const start = this.at;
    let text = "";
    for (let next = this.peek(); next && next !== closer && !WORD_END.test(next); next = this.peek()) {
      const quoted = this.take(SINGLE_QUOTED);
      if (quoted) text += quoted.replace(/^\$?'|'$/g, "");
      else text += this.take(/"/y) ? this.#readQuoted('"') : this.#readPiece();
    }
    return { text, start, end: this.at };
  }

  #readQuoted(closer?: string): string {
    let text = "";
    while (this.peek() && this.peek() !== closer)
      text += this.#readPiece(closer ? ESCAPE_IN_QUOTES : ESCAPE_IN_DOCUMENT);
    this.at++;
    return text;
  }

  /** Reads one character, or a whole `$(...)` or pair of backticks. */
  #readPiece(escapes = ESCAPE): string {
    const start = this.at;
    const escaped = this.take(escapes);
    if (escaped) return escaped.slice(1).replace("\n", "");
    if (this.peek() === "$" && this.take(ARITHMETIC)) return this.text.slice(start, this.at);
    const opener = this.take(/\$\(|`/y);
    if (opener) this.readCommands(opener === "`" ? "`" : ")");
    else this.at++;
    return this.text.slice(start, this.at);
  }
}
