// The gateway's servers that a profile asks for.

import { quote } from "../../base/text.ts";
import type { AgentRequest } from "../../clients/start/request.ts";
import type { Profile } from "../../engine/agents.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";

const ANSWER_SECONDS = 10;

export function serversOf({ mcpServers = [] }: Profile, { gatewayUrl, http }: Settings): AgentRequest["servers"] {
  return mcpServers.map((name) => ({ name, url: `${gatewayUrl}/mcp/${encodeURIComponent(name)}`, token: http.token }));
}

/** A client starts even if it cannot reach a server, and the agent would then silently lack its tools. */
export async function againstServers(profile: Profile, settings: Settings): Promise<string | undefined> {
  for (const { name, url, token } of serversOf(profile, settings)) {
    const { httpRequest } = await import("../../support/http-request.ts");
    const headers = token ? { authorization: `Bearer ${token}` } : undefined;
    const fault = await httpRequest({
      url,
      method: "GET",
      headers,
      timeoutSeconds: ANSWER_SECONDS,
      env: settings.env,
    }).then(
      ({ status }) =>
        (status === 404 && "The gateway has no such server.") ||
        (status === 401 && "The gateway has another WORKFLOWS_TOKEN."),
      (error) => `${messageOf(error)} Start \`stepgate serve\`, or set WORKFLOWS_GATEWAY_URL.`,
    );
    if (fault) return `The agent needs the server ${quote(name)}. ${fault}`;
  }
  return undefined;
}
