// Apart from the clients themselves, so that listing the commands loads none of them.
export const CLIENT_NAMES = ["claude", "codex", "claude-desktop"] as const;
export type ClientName = (typeof CLIENT_NAMES)[number];
