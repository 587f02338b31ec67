// What the set-ups of all clients have in common.
import type { JsonObject } from "../../base/json.ts";
import type { Settings, ToolSetName } from "../../support/settings.ts";
import type { Edit } from "./edit.ts";
import type { Copy, Installation } from "./installation.ts";

export const SERVER_NAME = "stepgate";

export const NO_HOOK_RUNS = "No hook runs, so an agent can walk away.";

export interface ClientSetup {
  title: string;
  /** The server's entry in the client's settings, if it has one. */
  registration(target: Target): JsonObject | undefined;
  /** What sets the client up, or undoes that, with the server's entry first. What is right already comes out unchanged. */
  edits(request: Request): Edit[];
  /** What the client adds to the environment of a server, besides the entry's own `env`. */
  inherited(entry: JsonObject, settings: Settings): NodeJS.ProcessEnv;
  /** A client that has hooks also has settings in a project. */
  hooks?: {
    fileOf(target: Target): string;
    windowsForm: WindowsForm;
    /** What keeps the set-up from working that init cannot put right, each with who can, and how. */
    obstacles(request: Request): string[];
  };
  afterwards(target: Target): string;
}

/** On Windows a quoted program is only a string to PowerShell. Claude Code can do without a shell, and Codex cannot. */
export type WindowsForm = "no shell" | "PowerShell";

/** Whose settings are meant. */
export interface Target {
  settings: Settings;
  /** The top folder of a project. Without it, they are the account's. */
  project?: string;
}

export interface Request extends Target {
  remove: boolean;
  /** If not given, a registered server keeps its tools, and a new one gets the step tools. */
  tools?: ToolSetName[];
  /** The Stepgate to register. */
  installation: Installation;
  /** The copy that is registered now, whose hooks and rules are ours to replace. */
  previous?: Copy;
}
