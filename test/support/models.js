import { blockBench } from "./blocks.js";

/** A bench whose llm-config.yml holds this text, or this value as JSON. */
export function configuredBench(config, files = {}) {
  return blockBench({
    files: { "llm.yml": typeof config === "string" ? config : JSON.stringify(config), ...files },
    env: { WORKFLOWS_LLM_CONFIG: "llm.yml", WORKFLOW_SECRET_LAB_KEY: "lab-key", TEAM: "blue" },
  });
}

/** One provider at this URL, and profiles of it. The first is the default. */
export function labConfig(api_url, profiles, provider = {}) {
  return {
    providers: { lab: { type: "openai", api_url, api_key_secret: "lab_key", ...provider } },
    profiles: Object.fromEntries(Object.entries(profiles).map(([name, own]) => [name, { provider: "lab", ...own }])),
    default_profile: Object.keys(profiles)[0],
  };
}

export function completion(content) {
  const choice = { index: 0, finish_reason: "stop", message: { role: "assistant", content, refusal: null } };
  return {
    id: "c",
    object: "chat.completion",
    created: 1,
    model: "m-1",
    choices: [choice],
    usage: { total_tokens: 3 },
  };
}

export function refuse(response, status, message) {
  response.statusCode = status;
  return { error: { message } };
}
