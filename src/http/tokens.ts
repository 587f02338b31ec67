import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { HttpError } from "./exchange.ts";

const SIGNED_IN_SECONDS = 7 * 24 * 3600;

/** Compares digests, so that the time taken tells nothing of the secret, not even its length. */
export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

export function bears(request: IncomingMessage, token: string): boolean {
  return isSameSecret(/^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "", token);
}

export function unauthorized(response: ServerResponse, variable: string): HttpError {
  response.setHeader("WWW-Authenticate", 'Bearer realm="Stepgate"');
  return new HttpError(401, "unauthorized", `Send the value of ${variable} as "Authorization: Bearer <token>".`);
}

/** Whether the request may do what a person does. Without an admin token, any may. */
export function isAdmin(request: IncomingMessage, url: URL, adminToken: string | undefined): boolean {
  return adminToken === undefined || bears(request, adminToken) || isSignedIn(request, url, adminToken);
}

export function isSignedIn(request: IncomingMessage, url: URL, adminToken: string): boolean {
  const [, pass = "", expiry] =
    new RegExp(`(?:^|; *)${cookieName(url)}=((\\d+)\\.[\\w-]+)`).exec(request.headers.cookie ?? "") ?? [];
  return Number(expiry) > Date.now() && isSameSecret(pass, passUntil(Number(expiry), adminToken));
}

/** It is signed rather than stored, so it holds in whichever process takes the port over, until the token changes. */
export function signedInCookie(request: IncomingMessage, url: URL, adminToken: string): string {
  const pass = passUntil(Date.now() + SIGNED_IN_SECONDS * 1000, adminToken);
  const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  return `${cookieName(url)}=${pass}; Max-Age=${SIGNED_IN_SECONDS}; Path=/; HttpOnly; SameSite=Lax${secure}`;
}

export function signedOutCookie(url: URL): string {
  return `${cookieName(url)}=; Max-Age=0; Path=/; HttpOnly; SameSite=Lax`;
}

function passUntil(expiry: number, adminToken: string): string {
  return `${expiry}.${createHmac("sha256", adminToken).update(`signed in until ${expiry}`).digest("base64url")}`;
}

/** A browser shares cookies between the ports of a host, and two dashboards must not sign each other out. */
function cookieName({ port }: URL): string {
  return `stepgate${port}`;
}
