import { claudeCode } from "./claude-code.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import type { Client } from "./client.ts";
import type { ClientName } from "./client-names.ts";
import { codex } from "./codex.ts";

export const CLIENTS: Record<ClientName, Client> = { claude: claudeCode, codex, "claude-desktop": claudeDesktop };
