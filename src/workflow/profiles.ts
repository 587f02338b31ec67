// The `agents` of stepgate.yaml.
import { quote } from "../base/text.ts";
import { CLIENT_NAMES, clientOf, faultsOf, isModelKey, meteringOf, READY_PROFILES } from "../clients/start/clients.ts";
import type { Profile } from "../engine/agents.ts";
import type { Problem, Schema } from "../support/schema.ts";
import { closedMap, listOf, needsValue, type OneOrMore, oneOrMore, text } from "./schema-parts.ts";

const DEFAULT_TIMEOUT_SECONDS = 3600;

export interface ProfileDocument {
  client?: string;
  command?: OneOrMore;
  model?: string;
  args?: OneOrMore;
  allowed_tools?: OneOrMore;
  denied_tools?: OneOrMore;
  mcp_servers?: OneOrMore;
  api_keys?: OneOrMore;
  read_only?: boolean;
  pays?: Profile["pays"];
  timeout?: number;
}

/** An argument may be empty. */
const words = (description: string): Schema => ({ ...oneOrMore(description), items: { type: "string" } });

export const PROFILE_SCHEMA: Schema = closedMap([], {
  client: {
    type: "string",
    enum: CLIENT_NAMES,
    description: "The program, from PATH, or acp for a command that speaks the Agent Client Protocol.",
  },
  command: {
    ...words("Any other agent: a program and its arguments. With no client, it reads the prompt as input."),
    minItems: 1,
  },
  model: { ...text("The client's name for the model."), minLength: 1 },
  args: words("More arguments for the program."),
  allowed_tools: oneOrMore("Tools that it may use unasked, as the client writes them."),
  denied_tools: needsValue(oneOrMore("Tools that it may not use.")),
  mcp_servers: oneOrMore("Servers of the gateway that it is given."),
  api_keys: oneOrMore("Variables with a model's key that it gets besides its client's own, such as OPENAI_API_KEY."),
  read_only: needsValue({ type: "boolean", description: "It gets the client's read-only mode in every step." }),
  pays: needsValue({
    type: "string",
    enum: ["sign_in", "api_key"],
    description: "Whether the client's sign-in or the key in the environment pays. By default, a subscription does.",
  }),
  timeout: needsValue({
    type: "number",
    exclusiveMinimum: 0,
    maximum: 604_800,
    description: "Seconds for one attempt. 3,600 by default.",
  }),
});

/** With the ready profiles, which a project may define otherwise. */
export function withClients(documents: Record<string, ProfileDocument>): Record<string, Profile> {
  const all = { ...Object.fromEntries(READY_PROFILES.map((name) => [name, {}])), ...documents };
  return Object.fromEntries(Object.entries(all).map(([name, document]) => [name, profileOf(name, document)]));
}

export function checkProfiles(documents: Record<string, ProfileDocument>): Problem[] {
  return Object.entries(documents).flatMap(([name, document]) =>
    faultsIn(profileOf(name, document), document).map(([key, message]) => ({
      path: ["agents", name, ...(key ? [key] : [])],
      message,
    })),
  );
}

function profileOf(name: string, document: ProfileDocument): Profile {
  const { command, client = !command && READY_PROFILES.includes(name) ? name : undefined } = document;
  const profile = {
    client,
    command: listOf(command),
    model: document.model,
    args: listOf(document.args),
    allowedTools: listOf(document.allowed_tools),
    deniedTools: listOf(document.denied_tools),
    mcpServers: listOf(document.mcp_servers),
    apiKeys: listOf(document.api_keys),
    readOnly: document.read_only || undefined,
    pays: document.pays,
    timeoutSeconds: document.timeout ?? DEFAULT_TIMEOUT_SECONDS,
  };
  return { ...profile, ...meteringOf(profile) };
}

function faultsIn(profile: Profile, document: ProfileDocument): [key: string, message: string][] {
  const { client, command, mcpServers, readOnly } = profile;
  if (!client && !command) return [["", "An agent needs either client or command."]];
  if (client && !command !== !clientOf(profile)?.takesCommand)
    return [["", command ? "With a command, the client must be acp or left out." : "The client acp needs a command."]];
  if (typeof document.command === "string" && /\s/.test(document.command))
    return [["command", "No shell reads command, so write it as a list, such as [node, agent.mjs]."]];
  if (!client && readOnly) return [["read_only", "Only a client has a read-only mode. Put read_only on the step."]];
  if (profile.pays && !clientOf(profile)?.account)
    return [["pays", "Stepgate can choose who pays only for claude and codex. Remove the key."]];
  const other = profile.apiKeys?.find((name) => !isModelKey(name));
  if (other !== undefined)
    return [
      [
        "api_keys",
        `${quote(other)} is not one of the models' keys that Stepgate withholds, such as OPENAI_API_KEY. Remove it.`,
      ],
    ];
  if (mcpServers?.includes("workflow"))
    return [["mcp_servers", "A started agent has no step tools, so it cannot be given the workflow server."]];
  return faultsOf(profile);
}
