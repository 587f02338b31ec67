import { messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { readScopesFile } from "./scopes-file.ts";
import { checkStore } from "./store/open.ts";

/** What is wrong with the memory and how to mend it, if anything is. Creates nothing. */
export async function diagnoseMemory({ memory }: Settings): Promise<string | undefined> {
  try {
    await checkStore(memory);
    readScopesFile(memory.scopesFile);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
