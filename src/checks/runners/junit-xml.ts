// The test cases of one JUnit XML document.
import { stripVTControlCharacters } from "node:util";
import type { TestResult } from "../../proof/results.ts";

export interface JunitCase {
  classname: string;
  name: string;
  /** As the case or a suite around it gives it, or empty. */
  file: string;
  status: TestResult["status"];
  message: string;
}

/** A document that breaks off still gives the cases before that. */
export async function casesIn(xml: string): Promise<{ cases: JunitCase[]; isWhole: boolean }> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const cases: JunitCase[] = [];
  const suiteFiles: string[] = [];
  let open: JunitCase | undefined;
  let failure: { summary: string; text: string } | undefined;

  parser.on("opentag", ({ name: tag, attributes }) => {
    const { classname = "", name = "", file = suiteFiles.at(-1) ?? "", message = "" } = attributes;
    if (tag === "testsuite") suiteFiles.push(file);
    if (tag === "testcase") open = { classname, name, file, status: "passed", message: "" };
    if (tag === "skipped" && open?.status === "passed") open.status = "skipped";
    if (tag === "failure" || tag === "error") failure = { summary: message, text: "" };
  });
  for (const event of ["text", "cdata"] as const) {
    parser.on(event, (text) => {
      if (failure) failure.text += text;
    });
  }
  parser.on("closetag", ({ name: tag }) => {
    if (open && failure) {
      const { summary, text } = failure;
      open.status = "failed";
      open.message += text.trimStart().split("\n", 1)[0]?.includes(summary) ? `${text}\n` : `${summary}\n${text}\n`;
    }
    failure = undefined;
    if (tag === "testsuite") suiteFiles.pop();
    if (tag !== "testcase" || !open) return;
    cases.push(open);
    open = undefined;
  });

  try {
    // Reporters copy colour codes into their XML, where no control character may stand.
    parser.write(stripVTControlCharacters(xml).replace(/[^\P{Cc}\s]/gu, "")).close();
    return { cases, isWhole: true };
  } catch {
    return { cases, isWhole: false };
  }
}
