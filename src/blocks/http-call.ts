import type { Json, JsonObject } from "../base/json.ts";
import { parseData } from "../base/parse-json.ts";
import { wellFormedJson } from "../base/well-formed.ts";
import { bodyText, httpRequest, isSuccess } from "../support/http-request.ts";
import { authorWrote, type BlockType, InvalidInputs } from "./block.ts";

interface Inputs {
  url: string;
  method: string;
  headers: Record<string, string>;
  json?: JsonObject | Json[];
  content?: string;
  timeout: number;
  follow_redirects: boolean;
  verify_ssl: boolean;
}

export const httpCall: BlockType<Inputs> = {
  description: "Sends one HTTP request. A status outside 200-299 fails the block.",
  inputs: {
    type: "object",
    additionalProperties: false,
    required: ["url"],
    properties: {
      url: { type: "string", description: `An http or https URL. \${NAME} reads the server's environment.` },
      method: { type: "string", default: "POST", description: "The HTTP method, in any case." },
      headers: {
        type: "object",
        additionalProperties: { type: "string" },
        default: {},
        description: `Request headers. \${NAME} in a value reads the server's environment.`,
      },
      json: { type: ["object", "array"], jsonText: true, description: "A body to send as JSON. Not with `content`." },
      content: { type: "string", description: "A body to send as it is, in UTF-8. Not with `json`." },
      timeout: { type: "number", minimum: 1, maximum: 1800, default: 30, description: "Seconds for the whole call." },
      follow_redirects: {
        type: "boolean",
        default: true,
        description: "Follows up to 20 redirects. Cookies, keys and tokens in headers are not sent on to another site.",
      },
      verify_ssl: { type: "boolean", default: true, description: "Checks the server's certificate." },
    },
  },
  outputs: {
    status_code: { description: "The HTTP status.", empty: 0 },
    response_body: { description: "The body as text. One over 10 MiB crashes the block.", empty: "" },
    response_json: { description: "The parsed body if it is valid `application/json`, otherwise null.", empty: null },
    headers: { description: "Response headers, with names in lower case.", empty: {} },
    success: { description: "Whether the status is 200-299.", empty: false },
  },

  async run({ url, method, headers, json, content, ...options }, context) {
    const { env } = context.settings;
    if (json && content !== undefined) throw new InvalidInputs("Give json or content, not both.");
    const expand = (text: string, input: string): string =>
      text.replace(/\$\{([A-Za-z_]\w*)\}/g, (reference, name: string) =>
        authorWrote(reference, input, context) ? (Object.hasOwn(env, name) && env[name]) || "" : reference,
      );
    const response = await httpRequest({
      url: expand(url, "url"),
      method: method.toUpperCase(),
      headers: {
        ...(json && { "content-type": "application/json" }),
        ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, expand(value, "headers")])),
      },
      body: json ? wellFormedJson(JSON.stringify(json)) : content,
      timeoutSeconds: options.timeout,
      followRedirects: options.follow_redirects,
      verifyTls: options.verify_ssl,
      env,
      signal: context.signal,
    });
    const text = bodyText(response);
    const isJson = /application\/json/i.test(response.headers["content-type"] ?? "");
    const success = isSuccess(response);
    const outputs = {
      status_code: response.status,
      response_body: text,
      response_json: (isJson ? parseData(text) : null) ?? null,
      headers: response.headers,
      success,
    };
    return success ? { outputs } : { outputs, failure: `The server answered with HTTP ${response.status}.` };
  },
};
