// The `permission` setting under which OpenCode asks before it edits, runs or fetches. Left to itself, it asks for none.

type Action = "allow" | "ask" | "deny";
/** By a tool's name and then by what it is used on, each with wildcards. The last rule that matches decides. */
export type Permission = Record<string, Action | Record<string, Action>>;

const ASKED = ["edit", "bash", "webfetch", "websearch"];

/** What the user's own setting denies stays denied. */
export function permissionOver(own: Permission, isReadOnly: boolean): Permission {
  // It passes on no request of a subagent, which would wait for ever.
  const denied = ["task", ...(isReadOnly ? ["edit"] : [])];
  const ours = [
    ...ASKED.map((tool) => [tool, askingOver(own, tool)] as const),
    ...denied.map((tool) => [tool, "deny"] as const),
  ];
  // The last rule wins, and a key that the user also has would keep its position. So ours are new ones, like "bas?".
  return { ...own, ...Object.fromEntries(ours.map(([tool, rules]) => [`${tool.slice(0, -1)}?`, rules])) };
}

function askingOver(own: Permission, tool: string): Record<string, Action> {
  const asking = new Map<string, Action>([["*", "ask"]]);
  for (const [, rules] of Object.entries(own).filter(([name]) => matches(name, tool)))
    for (const [pattern, action] of Object.entries(typeof rules === "string" ? { "*": rules } : rules)) {
      asking.delete(pattern);
      asking.set(pattern, action === "deny" ? "deny" : "ask");
    }
  return Object.fromEntries(asking);
}

function matches(wildcard: string, tool: string): boolean {
  const source = wildcard
    .replace(/[^\w*?]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(tool);
}
