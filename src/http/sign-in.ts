import { readFile } from "node:fs/promises";
import { packagePath } from "../support/package.ts";
import { type Handler, HttpError, isRead, readJsonBody, sendJson, sendText, wantsHtml } from "./exchange.ts";
import { isAdmin, isSameSecret, isSignedIn, signedInCookie, signedOutCookie, unauthorized } from "./tokens.ts";

const BODY_BYTES = 8192;
const ASSETS = new Map([
  ["/sign-in/sign-in.js", "text/javascript"],
  ["/sign-in/sign-in.css", "text/css"],
]);

const readAsset = (path: string): Promise<string> => readFile(packagePath("web", path), "utf8");

/** Lets only an admin through to the handlers that follow it, and offers a browser the page for signing in. */
export function requireAdmin(adminToken: string | undefined): Handler {
  return async (request, response, url) => {
    const route = `${request.method} ${url.pathname}`;
    if (route === "GET /api/session") {
      sendJson(response, 200, { signed_in: adminToken !== undefined && isSignedIn(request, url, adminToken) });
      return true;
    }
    if (route === "POST /api/sign-out") {
      sendJson(response.setHeader("Set-Cookie", signedOutCookie(url)), 200, { signed_in: false });
      return true;
    }
    if (adminToken === undefined) return false;
    const assetType = ASSETS.get(url.pathname);
    if (route === "POST /sign-in") {
      const { token } = await readJsonBody(request, BODY_BYTES);
      if (typeof token !== "string" || !isSameSecret(token.trim(), adminToken))
        throw new HttpError(401, "unauthorized", "That is not the admin token.");
      sendJson(response.setHeader("Set-Cookie", signedInCookie(request, url, adminToken)), 200, {});
    } else if (isRead(request) && assetType) {
      sendText(response, 200, assetType, await readAsset(url.pathname));
    } else {
      if (isAdmin(request, url, adminToken)) return false;
      const refusal = unauthorized(response, "WORKFLOWS_ADMIN_TOKEN");
      if (!isRead(request) || url.pathname !== "/" || !wantsHtml(request)) throw refusal;
      sendText(response, refusal.status, "text/html; charset=utf-8", await readAsset("sign-in/index.html"));
    }
    return true;
  };
}
