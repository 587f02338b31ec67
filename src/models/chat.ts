import type { Json, JsonObject } from "../base/json.ts";
import { parseData } from "../base/parse-json.ts";
import { clip } from "../base/text.ts";
import { compileUserSchema } from "../support/user-schema.ts";
import { type Connection, objectsTo } from "./api.ts";
import { Attempts } from "./attempts.ts";
import { anthropic } from "./providers/anthropic.ts";
import { gemini } from "./providers/gemini.ts";
import { ollama } from "./providers/ollama.ts";
import { openai } from "./providers/openai.ts";
import type { Answer, Question } from "./providers/provider.ts";

const PROVIDERS = { openai, openai_compatible: openai, anthropic, gemini, ollama };
const CORRECTION =
  "Your last reply could not be used. {validation_error}\nReply with nothing but JSON that fits this JSON Schema:\n{schema}";

type ChatConnection = Connection & Required<Pick<Connection, "provider">>;
type Reading = { response: Json; problem?: string };

/** Asks until a reply fits the schema or the attempts run out. Throws only if it got no reply. */
export async function chat(
  question: Question & { correction?: string },
  connection: ChatConnection,
): Promise<{ response: Json; metadata: JsonObject }> {
  const provider = PROVIDERS[connection.provider];
  const schema = question.schema && (provider.adaptSchema?.(question.schema) ?? question.schema);
  const read = schema ? readerFor(schema) : (text: string): Reading => ({ response: { content: text } });
  const attempts = new Attempts(connection);
  let { prompt } = question;
  let { temperature } = connection;

  async function ask(): Promise<Answer> {
    try {
      return await provider.ask({ ...question, prompt, schema }, { ...connection, temperature });
    } catch (error) {
      // Newer models refuse any temperature, and no list of their names would stay current.
      if (temperature === undefined || !objectsTo("temperature", error)) throw error;
      temperature = undefined;
      return ask();
    }
  }

  for (; ; await attempts.waitForNext()) {
    const answer = await attempts.untilAnswered(ask);
    const { response, problem } = read(answer.text);
    const reported = Object.entries(answer.metadata).filter(([, value]) => value !== undefined);
    const metadata: JsonObject = { attempts: attempts.count, model: connection.model, ...Object.fromEntries(reported) };
    if (temperature !== connection.temperature) metadata.temperature_refused = true;
    if (problem === undefined) return { response, metadata };
    if (attempts.isLast) {
      return { response, metadata: { ...metadata, validation_failed: true, validation_error: problem } };
    }
    const correction = (question.correction || CORRECTION).replace(/\{(validation_error|schema)\}/g, (_, name) =>
      name === "schema" ? JSON.stringify(schema, null, 2) : problem,
    );
    prompt = `${question.prompt}\n\n${correction}`;
  }
}

function readerFor(schema: JsonObject): (text: string) => Reading {
  const check = compileUserSchema(schema);
  return (text) => {
    const value = findJson(text, schema.type === "object");
    if (value === undefined) return { response: { content: text }, problem: "The reply holds no valid JSON." };
    const problems = check(value, "The reply").map(({ message }) => message);
    return problems.length === 0
      ? { response: value }
      : { response: { content: text }, problem: clip(problems.join(" "), 2000) };
  };
}

/** The whole reply comes first, because a string inside well-formed JSON may itself hold a fence. */
function findJson(text: string, wantsMap: boolean): Json | undefined {
  const whole = wantsMap && !text.trimStart().startsWith("{") ? "" : text;
  const fenced = text.split("```", 2)[1]?.replace(/^json|^[a-z]+(?=\r?\n)/i, "") ?? "";
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return [whole, fenced, braced].map(parseData).find((value) => value !== undefined);
}
