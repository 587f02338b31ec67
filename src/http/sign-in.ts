import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Runtime } from "../runtime/runtime.ts";
import type { AdminToken } from "../store/admin-token.ts";
import type { TokenLock } from "../store/token-lock.ts";
import { packagePath } from "../support/package.ts";
import { requireOwnAccount } from "./accounts.ts";
import { type Handler, HttpError, isRead, readJsonBody, sendJson, sendText, wantsHtml } from "./exchange.ts";
import { cookieWith, expiryOf, grantPass, isAdmin, isSignedIn, type SignOuts, unauthorized } from "./tokens.ts";

const BODY_BYTES = 8192;
const RECHECK_MS = 1000;
/** The sign-in page's own files, and those that give it the dashboard's theme and language. */
const OPEN_FILE = /^\/((sign-in|styles|text)\/[\w-]+\.(js|css)|theme\.js|icon\.svg)$/;
const PAGE_FILE = /\.(m?js|css|svg)$/;

/** Lets only an admin through to the handlers that follow it, and offers a browser the page for signing in. */
export function requireAdmin(runtime: () => Promise<Runtime>): Handler {
  return async (request, response, url) => {
    if (isRead(request) && OPEN_FILE.test(url.pathname)) return false;
    const { adminToken, store } = await runtime();
    const route = `${request.method} ${url.pathname}`;
    const [lock, signOuts] = [await lockOn(url, adminToken), signOutsOn(url, store)];
    if (!lock) await requireOwnAccount(request, "WORKFLOWS_ADMIN_TOKEN");
    const admits = async (by?: TokenLock): Promise<boolean> => !by || isAdmin(request, url, by, signOuts);
    if (route === "POST /api/sign-out") {
      const expiry = lock && expiryOf(request, url, lock);
      if (expiry) await store.signOut(expiry);
      sendJson(response.setHeader("Set-Cookie", cookieWith(undefined, request, url)), 200, { signed_in: false });
    } else if (route === "GET /api/session") {
      sendJson(response, 200, { signed_in: lock !== undefined && (await isSignedIn(request, url, lock, signOuts)) });
    } else if (route === "POST /sign-in") {
      await signIn(request, response, url, lock);
    } else if (await admits(lock)) {
      keepChecking(response, async () => admits(await adminToken.lock()));
      return false;
    } else {
      await refuse(request, response, url);
    }
    return true;
  };
}

/** If the store fails, the API is refused. The page and /metrics hold no runs, and must still load to show the failure. */
async function lockOn({ pathname }: URL, adminToken: AdminToken): Promise<TokenLock | undefined> {
  if (pathname.startsWith("/api/")) return adminToken.lock();
  return PAGE_FILE.test(pathname) ? adminToken.lastLock : adminToken.lock().catch(() => undefined);
}

/** As with `lockOn`, only the API depends on the store. */
function signOutsOn({ pathname }: URL, store: SignOuts): SignOuts {
  if (pathname.startsWith("/api/")) return store;
  return { isSignedOut: async (expiry) => !PAGE_FILE.test(pathname) && store.isSignedOut(expiry).catch(() => false) };
}

/** Ends a stream whose sign-in has lapsed since it began. */
function keepChecking(response: ServerResponse, isStillAdmitted: () => Promise<boolean>): void {
  if (response.closed) return;
  const recheck = async (): Promise<void> => {
    // If the store fails the stream stays open, since it can then carry no runs.
    if (!(await isStillAdmitted().catch(() => true))) response.destroy();
    else if (!response.closed) timer.refresh();
  };
  const timer = setTimeout(recheck, RECHECK_MS).unref();
  response.on("close", () => clearTimeout(timer));
}

/** The token may have been removed since the page was shown, and then there is nothing to sign in to. */
async function signIn(request: IncomingMessage, response: ServerResponse, url: URL, lock?: TokenLock): Promise<void> {
  const { token } = await readJsonBody(request, BODY_BYTES);
  if (lock) {
    const pass = typeof token === "string" && (await grantPass(token.trim(), lock));
    if (!pass) throw new HttpError(401, "unauthorized", "That is not the admin token.");
    response.setHeader("Set-Cookie", cookieWith(pass, request, url));
  }
  sendJson(response, 200, {});
}

async function refuse(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
  const refusal = unauthorized(response, "WORKFLOWS_ADMIN_TOKEN");
  if (!isRead(request) || url.pathname !== "/" || !wantsHtml(request)) throw refusal;
  const page = await readFile(packagePath("web", "sign-in", "index.html"), "utf8");
  sendText(response, refusal.status, "text/html; charset=utf-8", page);
}
