import { createHash } from "node:crypto";

const OID_NAMESPACE = Buffer.from("6ba7b8129dad11d180b400c04fd430c8", "hex");

export function isUuid(text: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}

/** The version 5 UUID of a name. */
export function uuidOfName(name: string): string {
  const hash = createHash("sha1").update(OID_NAMESPACE).update(name).digest();
  hash.writeUInt8((hash.readUInt8(6) & 0x0f) | 0x50, 6);
  hash.writeUInt8((hash.readUInt8(8) & 0x3f) | 0x80, 8);
  return hash.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** An id derived from the parts that make a thing unique. It is the same in every store, so that exports merge. */
export function idOf(kind: "place" | "link" | "category", ...parts: string[]): string {
  return uuidOfName(JSON.stringify([kind, ...parts]));
}

export function digestOf(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}
