// undici's own reading of these variables sends loopback to the proxy, and takes `example.com` in NO_PROXY for that
// host alone, where curl and most other programs also mean the hosts under it.
import { BlockList, isIP } from "node:net";

const LOOPBACK = "localhost, 127.0.0.0/8, ::1, 0.0.0.0";

/** The proxy that the environment names for this URL, if any. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string | undefined => env[name.toLowerCase()] || env[name];
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = read(variable)?.trim();
  const direct = `${LOOPBACK},${read("NO_PROXY") ?? ""}`.toLowerCase().split(/[,\s]+/);
  if (!proxy || direct.some((entry) => covers(entry, url))) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return address;
  // The value is not quoted, since it may hold a password.
  throw new Error(`${variable} is not an http:// or https:// URL. To do without it, add ${url.hostname} to NO_PROXY`);
}

function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  if (entry === "*") return true;
  const [, named = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  const host = bare(hostname);
  const [name = "", bits] = bare(named).split("/");
  if (!isIP(name)) return name !== "" && `.${host}`.endsWith(`.${name}`);
  const longest = isIP(name) === 4 ? 32 : 128;
  if (!isIP(host) || !/^\d+$/.test(bits ?? "0") || Number(bits) > longest) return false;
  const range = new BlockList();
  range.addSubnet(name, Number(bits ?? longest), familyOf(name));
  return range.check(host, familyOf(host));
}

function bare(host: string): string {
  return host.replace(/^\*?\.|\.$|[[\]]/g, "");
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 4 ? "ipv4" : "ipv6";
}
