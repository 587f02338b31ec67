// What a store keeps of the admin token. The token and a salt give an Ed25519 key, and only its public half is kept. So
// any process can check a token, and a sign-in that another process granted, while reading the store yields neither.
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes, scrypt, sign, verify } from "node:crypto";
import { promisify } from "node:util";
import { isSameSecret } from "../support/same-secret.ts";
import { StorageError } from "./storage-error.ts";

const FORM = /^scrypt-ed25519 ([\w-]{22}) ([\w-]{43})\s*$/;
const SALT_BYTES = 16;
const SEED_BYTES = 32;
/** What stands before the seed in an Ed25519 key's PKCS #8 form (RFC 8410). */
const KEY_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");
const DAMAGED =
  "What the store keeps of the admin token is damaged. Run `stepgate token set` or `stepgate token remove`.";

export class TokenLock {
  /** The stored form. If it is damaged, no token opens the lock, and each try says so. */
  readonly text: string;
  /** Deriving a key is slow on purpose, so the right token pays for it only once. */
  #opened: { token: string; key: KeyObject } | undefined;

  constructor(text: string) {
    this.text = text;
  }

  /** Reuses the previous lock's salt, so that the same token gives the same lock and sign-ins stay valid. */
  static async of(token: string, follows: TokenLock | undefined): Promise<TokenLock> {
    const salt = FORM.exec(follows?.text ?? "")?.[1] ?? randomBytes(SALT_BYTES).toString("base64url");
    const key = await deriveKey(token, salt);
    const lock = new TokenLock(`scrypt-ed25519 ${salt} ${publicHalfOf(key)}`);
    lock.#opened = { token, key };
    return lock;
  }

  /** Throws if it is damaged. */
  read(): { salt: string; publicHalf: string } {
    const [, salt, publicHalf] = FORM.exec(this.text) ?? [];
    if (!salt || !publicHalf) throw new StorageError(DAMAGED);
    return { salt, publicHalf };
  }

  async opensTo(token: string): Promise<boolean> {
    return (await this.#keyOf(token)) !== undefined;
  }

  /** Gives undefined for a wrong token. */
  async sign(token: string, claim: string): Promise<string | undefined> {
    const key = await this.#keyOf(token);
    return key && sign(null, Buffer.from(claim), key).toString("base64url");
  }

  hasSigned(claim: string, signature: string): boolean {
    const key = { kty: "OKP", crv: "Ed25519", x: this.read().publicHalf };
    return verify(null, Buffer.from(claim), { key, format: "jwk" }, Buffer.from(signature, "base64url"));
  }

  async #keyOf(token: string): Promise<KeyObject | undefined> {
    if (this.#opened) return isSameSecret(token, this.#opened.token) ? this.#opened.key : undefined;
    const { salt, publicHalf } = this.read();
    const key = await deriveKey(token, salt);
    if (publicHalfOf(key) !== publicHalf) return undefined;
    this.#opened = { token, key };
    return key;
  }
}

async function deriveKey(token: string, salt: string): Promise<KeyObject> {
  const seed = await promisify<string, string, number, Buffer>(scrypt)(token, salt, SEED_BYTES);
  return createPrivateKey({ key: Buffer.concat([KEY_HEADER, seed]), format: "der", type: "pkcs8" });
}

function publicHalfOf(key: KeyObject): string | undefined {
  return createPublicKey(key).export({ format: "jwk" }).x;
}
