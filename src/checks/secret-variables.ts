// Keeps the secrets in the user's environment from a sandboxed command.
import { existsSync } from "node:fs";

const STAND_IN = "withheld";
const SECRET_NAME =
  /^(?!GIT_CONFIG_KEY_).*(SECRET|PASSW(OR)?D|(PASSPHRASE|CREDENTIALS?|TOKEN|(^|_|API)KEY|(^|_)(AUTH|PASS|PWD|PAT|DSN|COOKIE))(_?\d+)?$)/i;
/** Whatever its variable is called, this is a setting. */
const SWITCH = /^(|\d{1,3}|true|false|yes|no|on|off)$/i;
const URL_PASSWORD = /(?<=:\/\/[^/:@\s]*:)[^/\s]+(?=@)/g;
const PROXY = /^(https?|all)_proxy$/i;
/** Package managers read these to reach a private registry. */
const FOR_REGISTRY =
  /^(NPM|NODE_AUTH|YARN|PNPM|BUN|COREPACK|DENO_AUTH|PIP|UV|POETRY|CARGO_REGISTRIES|GOPROXY|MAVEN|ORG_GRADLE_PROJECT|BUNDLE|COMPOSER|NUGET)($|_)/i;

/** A check gets a stand-in for each secret, since a program may refuse to start without its variable. */
export function forCheck(env: NodeJS.ProcessEnv, allowed: string[], hasNetwork: boolean): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => allowed.includes(name) || (hasNetwork && PROXY.test(name));
  return Object.fromEntries(
    Object.entries(env).map(([name, value = ""]) => [name, isKept(name) ? value : withoutSecret(name, value)]),
  );
}

/** A set-up gets none, since a server that asks for no token still refuses a wrong one. */
export function forSetup(env: NodeJS.ProcessEnv, allowed: string[]): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => allowed.includes(name) || PROXY.test(name) || FOR_REGISTRY.test(name);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = ""]) => {
      const left = isKept(name) ? value : withoutSecret(name, value);
      return left === STAND_IN ? [] : [[name, left]];
    }),
  );
}

function withoutSecret(name: string, value: string): string {
  // A key in base64 may begin with a slash too.
  const isPath = existsSync(/^\/[^/:]+/.exec(value)?.[0] ?? "");
  if (SWITCH.test(value) || isPath) return value;
  const left = value.replace(URL_PASSWORD, STAND_IN);
  return SECRET_NAME.test(name) || looksRandom(left) ? STAND_IN : left;
}

/** As generated keys do. Hashes and ids have letters of one case, and a value with spaces is a list of options. */
function looksRandom(value: string): boolean {
  if (/\s/.test(value)) return value.includes("PRIVATE KEY-----");
  const words = value.match(/[a-z\d]{20,}/gi) ?? [];
  return words.some((word) => [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(word)));
}
