// Apart from the clients themselves, so that listing the commands loads none of them.
export const SETUP_NAMES = ["claude", "codex", "claude-desktop"] as const;
export type SetupName = (typeof SETUP_NAMES)[number];
