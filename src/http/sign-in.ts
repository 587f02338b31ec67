import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Runtime } from "../runtime/runtime.ts";
import type { AdminToken } from "../store/admin-token.ts";
import type { TokenLock } from "../store/token-lock.ts";
import { packagePath } from "../support/package.ts";
import { Admissions } from "./admissions.ts";
import { type Handler, HttpError, isRead, readJsonBody, sendJson, sendText, wantsHtml } from "./exchange.ts";
import { cookieWith, grantPass, isAdmin, isSignedIn, passOf, unauthorized } from "./tokens.ts";

const BODY_BYTES = 8192;
/** The sign-in page's own files, and those that give it the dashboard's theme and language. */
const OPEN_FILE = /^\/((sign-in|styles|text)\/[\w-]+\.(js|css)|theme\.js|icon\.svg)$/;
const PAGE_FILE = /\.(m?js|css|svg)$/;

/** Lets only an admin through to the handlers that follow it, and offers a browser the page for signing in. */
export function requireAdmin(runtime: () => Promise<Runtime>): Handler {
  const admissions = new Admissions();
  return async (request, response, url) => {
    if (isRead(request) && OPEN_FILE.test(url.pathname)) return false;
    const { adminToken } = await runtime();
    const route = `${request.method} ${url.pathname}`;
    if (route === "POST /api/sign-out") {
      admissions.endAllOf(passOf(request, url));
      sendJson(response.setHeader("Set-Cookie", cookieWith(undefined, request, url)), 200, { signed_in: false });
      return true;
    }
    const lock = await lockOn(url, adminToken);
    if (route === "GET /api/session") {
      sendJson(response, 200, { signed_in: lock !== undefined && isSignedIn(request, url, lock) });
    } else if (route === "POST /sign-in") {
      await signIn(request, response, url, lock);
    } else if (await admits(request, url, lock)) {
      admissions.add(response, passOf(request, url), async () => admits(request, url, await adminToken.lock()));
      return false;
    } else {
      await refuse(request, response, url);
    }
    return true;
  };
}

/** A store that fails closes the API. The page and /metrics hold no runs and must still load, since they tell of the failure. */
async function lockOn({ pathname }: URL, adminToken: AdminToken): Promise<TokenLock | undefined> {
  if (pathname.startsWith("/api/")) return adminToken.lock();
  return PAGE_FILE.test(pathname) ? adminToken.lastLock : adminToken.lock().catch(() => undefined);
}

async function admits(request: IncomingMessage, url: URL, lock: TokenLock | undefined): Promise<boolean> {
  return lock === undefined || isAdmin(request, url, lock);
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
