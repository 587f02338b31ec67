import { quote } from "../../base/text.ts";

export const BOM = "\uFEFF";
export const WRITABLE_ENCODINGS = "utf-8, utf-8-sig, utf-16, utf-16-le, utf-16-be, latin-1 or ascii";

/** Python's spellings and the web's, without punctuation. */
const SAME_AS: Record<string, string> = { iso88591: "latin1", l1: "latin1", usascii: "ascii" };
const UNICODE: Record<string, string> = {
  utf8: "utf-8",
  utf8sig: "utf-8",
  utf16: "utf-16le",
  utf16le: "utf-16le",
  utf16be: "utf-16be",
};

function canonical(encoding: string): string {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, "");
  return SAME_AS[name] ?? name;
}

/** Whether ordinary text in this encoding holds NUL bytes. */
export function isWide(encoding: string): boolean {
  return canonical(encoding).startsWith("utf16");
}

/** Gives a function that turns a file's bytes into text, keeping any BOM, and throws if they are not valid. */
export function decoderFor(encoding: string): (bytes: Buffer, path: string) => string {
  const name = canonical(encoding);
  // TextDecoder would read both latin1 and ascii as windows-1252.
  if (name === "latin1") return (bytes) => bytes.toString("latin1");
  const { encoding: label } = textDecoder(name === "ascii" ? "utf-8" : (UNICODE[name] ?? encoding));
  return (bytes, path) => {
    const bigEndian = name === "utf16" && bytes[0] === 0xfe && bytes[1] === 0xff;
    const decoder = textDecoder(bigEndian ? "utf-16be" : label);
    try {
      // Unless it streams, Node 20 reads windows-1252 as Latin-1.
      return decoder.decode(bytes, { stream: true }) + decoder.decode();
    } catch {
      throw new Error(`${path} is not valid ${encoding}. Set encoding to the one that it uses.`);
    }
  };
}

function textDecoder(label: string): InstanceType<typeof TextDecoder> {
  for (const spelling of [label, label.replaceAll("_", "-")]) {
    try {
      return new TextDecoder(spelling, { fatal: true, ignoreBOM: true });
    } catch {
      // Python writes euc_jp where the web writes euc-jp, but both write shift_jis.
    }
  }
  throw new Error(`Unknown encoding ${quote(label)}.`);
}

export function encode(text: string, encoding: string): Buffer {
  const name = canonical(encoding);
  const marked = (name === "utf8sig" || name === "utf16") && !text.startsWith(BOM) ? BOM + text : text;
  if (UNICODE[name] === "utf-8") return Buffer.from(marked);
  if (UNICODE[name] === "utf-16le") return Buffer.from(marked, "utf16le");
  if (UNICODE[name] === "utf-16be") return Buffer.from(marked, "utf16le").swap16();
  if (name !== "ascii" && name !== "latin1") {
    throw new Error(`Cannot write the encoding ${quote(encoding)}. Use ${WRITABLE_ENCODINGS}.`);
  }
  const [misfit] = (name === "ascii" ? /\P{ASCII}/u : /[\u0100-\u{10ffff}]/u).exec(text) ?? [];
  if (misfit) throw new Error(`The character ${quote(misfit)} cannot be written in ${encoding}.`);
  return Buffer.from(text, "latin1");
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}
