import type { IncomingMessage, ServerResponse } from "node:http";
import type { RunStore } from "../store/run-store.ts";
import type { TokenLock } from "../store/token-lock.ts";
import { isSameSecret } from "../support/same-secret.ts";
import { HttpError } from "./exchange.ts";

const SIGNED_IN_SECONDS = 7 * 24 * 3600;

export function bears(request: IncomingMessage, token: string): boolean {
  return isSameSecret(bearerOf(request) ?? "", token);
}

export function unauthorized(response: ServerResponse, variable: string): HttpError {
  response.setHeader("WWW-Authenticate", 'Bearer realm="Stepgate"');
  return new HttpError(401, "unauthorized", `Send the value of ${variable} as "Authorization: Bearer <token>".`);
}

export type SignOuts = Pick<RunStore, "isSignedOut">;

/** Whether the request holds the admin token, or a sign-in that was made with it. */
export async function isAdmin(request: IncomingMessage, url: URL, lock: TokenLock, ended: SignOuts): Promise<boolean> {
  const token = bearerOf(request);
  return (await isSignedIn(request, url, lock, ended)) || (token !== undefined && lock.opensTo(token));
}

export async function isSignedIn(
  request: IncomingMessage,
  url: URL,
  lock: TokenLock,
  ended: SignOuts,
): Promise<boolean> {
  const expiry = expiryOf(request, url, lock);
  return expiry !== undefined && !(await ended.isSignedOut(expiry));
}

/** Undefined unless the request has a pass that this lock signed, and that has yet to expire. */
export function expiryOf(request: IncomingMessage, url: URL, lock: TokenLock): number | undefined {
  const [digits, signature = ""] = passOf(request, url)?.split(".") ?? [];
  const expiry = Number(digits);
  return expiry > Date.now() && lock.hasSigned(claimUntil(expiry), signature) ? expiry : undefined;
}

export function passOf(request: IncomingMessage, url: URL): string | undefined {
  return new RegExp(`(?:^|; *)${cookieName(url)}=(\\d+\\.[\\w-]+)`).exec(request.headers.cookie ?? "")?.[1];
}

/**
 * Gives undefined for a wrong token. A pass is signed rather than stored, so it holds in whichever process takes the
 * port over, until it is signed out or the token changes.
 */
export async function grantPass(token: string, lock: TokenLock): Promise<string | undefined> {
  const expiry = Date.now() + SIGNED_IN_SECONDS * 1000;
  const signature = await lock.sign(token, claimUntil(expiry));
  return signature && `${expiry}.${signature}`;
}

/** Without a pass, it makes the browser drop the one that it has. */
export function cookieWith(pass: string | undefined, request: IncomingMessage, url: URL): string {
  const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  const seconds = pass ? SIGNED_IN_SECONDS : 0;
  return `${cookieName(url)}=${pass ?? ""}; Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Lax${secure}`;
}

function bearerOf(request: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

function claimUntil(expiry: number): string {
  return `signed in until ${expiry}`;
}

/** A browser shares cookies between the ports of a host, and two dashboards must not sign each other out. */
function cookieName({ port }: URL): string {
  return `stepgate${port}`;
}
