import { join } from "node:path";
import { FileStore } from "../../src/store/files/file-store.ts";
import { scratchFolder } from "../support/scratch.js";
import { storeContract } from "./contract.js";
import { quiet } from "./runs.js";

storeContract(() => {
  const folder = join(scratchFolder(), "runs");
  return () => new FileStore(folder, quiet);
});
