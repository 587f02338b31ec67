import { asDict, asIndex, entriesOf, isIterable, isTruthy } from "../coerce.ts";
import { fail, mention } from "../errors.ts";
import { joinText, rewrite } from "../limits.ts";
import { str } from "../print.ts";
import { words } from "../split.ts";
import { strip } from "../strings.ts";
import { Undefined, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";
import { onPrinted } from "./text-filters.ts";

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;" };
const ENTITIES = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: "\xa0",
    copy: "©",
    reg: "®",
    trade: "™",
    hellip: "…",
    ndash: "–",
    mdash: "—",
    lsquo: "‘",
    rsquo: "’",
    ldquo: "“",
    rdquo: "”",
    laquo: "«",
    raquo: "»",
  }),
);
const WEB_ADDRESS =
  /^(?:(?:https?:\/\/|www\.)[\w%.-]*[a-z]{2}|[\w%.-]{2,}\.(?:com|net|int|edu|gov|org|info|mil)|https?:\/\/[\d.]{7,15})(?::\d{1,5})?(?:[/?#].*)?$/i;
const MAIL_ADDRESS = /^(?:mailto:)?([^@:]+@\w[\w.-]*\.\w+)$/;
const LONGEST_ADDRESS = 2048;

export const webFilters = new Map([
  ...onPrinted(
    builtins<string>({
      "escape|e|forceescape": escapeHtml,
      striptags: (text) => {
        // A tag that never closes is matched to the end, and kept, so that the search stays linear.
        const bare = rewrite(text, /<!--.*?(?:-->|$)|<[^>]*>?/gs, ([tag]) => (tag.endsWith(">") ? "" : tag));
        return rewrite(words(bare).join(" "), /&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w{2,8}));/gi, unescapeEntity);
      },
      "urlize(trim_url_limit?, nofollow?, target?, rel?)": (
        text,
        limit = null,
        nofollow = false,
        target = null,
        rel = null,
      ) => {
        const relations = new Set([...words(str(rel ?? "")), ...(isTruthy(nofollow) ? ["nofollow"] : []), "noopener"]);
        const attributes =
          attribute("rel", [...relations].sort().join(" ")) + (isTruthy(target) ? attribute("target", target) : "");
        return rewrite(escapeHtml(text), /\S+/g, ([word]) =>
          linked(word, attributes, limit === null ? Infinity : asIndex(limit)),
        );
      },
    }),
  ),
  ...builtins({
    urlencode: (value) => {
      if (typeof value === "string" || !isIterable(value)) return percentEncode(value).replaceAll("%2F", "/");
      return joinText(
        entriesOf(value).map((pair) => pair.map(percentEncode).join("=").replaceAll("%20", "+")),
        "&",
      );
    },
    "xmlattr(autospace?)": (value, space = true) => {
      const given = asDict(value)
        .entries()
        .filter(([, item]) => item !== null && !(item instanceof Undefined));
      return joinText(given.map(([name, item]) => attribute(str(name), item))).slice(isTruthy(space) ? 0 : 1);
    },
  }),
]);

function escapeHtml(text: string): string {
  return rewrite(text, /[&<>"']/g, ([char]) => ESCAPES[char] ?? char);
}

function unescapeEntity([whole, number, name = ""]: RegExpExecArray): string {
  if (number === undefined) return ENTITIES.get(name) ?? whole;
  const code = Number(`0${number}`);
  return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : "\ufffd";
}

function attribute(name: string, value: Value): string {
  if (/[\s/>=]/.test(name)) fail(`${mention(name)} cannot be the name of an attribute`);
  return ` ${escapeHtml(name)}="${escapeHtml(str(value))}"`;
}

function percentEncode(value: Value): string {
  return rewrite(str(value), /[^\w.~-]{1,100}/gu, ([run]) =>
    Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

function linked(word: string, attributes: string, limit: number): string {
  if (word.length > LONGEST_ADDRESS) return word;
  const before = /^(?:\(|&lt;)*/.exec(word)?.[0] ?? "";
  let address = strip(word.slice(before.length), ".,)", "end").replace(/&gt;$/, "");
  if (address.includes("(") && word.startsWith(")", before.length + address.length)) address += ")";
  const after = word.slice(before.length + address.length);
  if (WEB_ADDRESS.test(address)) {
    const label = address.length > limit ? `${address.slice(0, limit)}...` : address;
    return `${before}<a href="${/^https?:/.test(address) ? "" : "https://"}${address}"${attributes}>${label}</a>${after}`;
  }
  const mail = MAIL_ADDRESS.exec(address)?.[1];
  return mail ? `${before}<a href="mailto:${mail}">${mail}</a>${after}` : word;
}
