// The script of the demo's agent. The server starts it like any other program.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CODE_FILE, TEST_FILE } from "./project.ts";

/** The demo kills Stepgate in this step. Until it has, the file that DEMO_HOLD names exists and the agent stays at work. */
export const STEP_OF_THE_KILL = "tasks[2].code";

export async function actOutStep({ STEP_ID, DEMO_PACE, DEMO_HOLD = "" }: NodeJS.ProcessEnv): Promise<void> {
  const prompt = await text(process.stdin);
  await sleep(Number(DEMO_PACE) * 1000);
  while (STEP_ID === STEP_OF_THE_KILL && existsSync(DEMO_HOLD)) await sleep(50);
  console.log(work(STEP_ID, prompt));
}

function work(step: string | undefined, prompt: string): string {
  switch (step) {
    case "plan":
      return JSON.stringify({ tasks: ["shouldRetry", "delayMs"] });
    case "tasks[1].test":
      return addTest("retries a 503", "shouldRetry(503), true");
    case "tasks[1].code":
      if (!prompt.includes("The last attempt failed")) {
        replace(TEST_FILE, "(503), true", "(503), false");
        return "The test passes now.";
      }
      replace(TEST_FILE, "(503), false", "(503), true");
      replace(CODE_FILE, "return false;", "return status === 429 || status >= 500;");
      return "Retry on 429 and 5xx";
    case "tasks[2].test":
      return addTest("waits two seconds before the third retry", "delayMs(3), 2000");
    case STEP_OF_THE_KILL:
      replace(CODE_FILE, "return 0;", "return 500 * 2 ** (attempt - 1);");
      return "Double the delay with each attempt";
    default:
      return "Uploads are now retried on **429** and **5xx**, with a delay that doubles from half a second.";
  }
}

function addTest(name: string, equals: string): string {
  appendFileSync(TEST_FILE, `test("${name}", () => assert.equal(${equals}));\n`);
  return `The test "${name}" fails.`;
}

function replace(file: string, before: string, after: string): void {
  writeFileSync(file, readFileSync(file, "utf8").replace(before, after));
}
