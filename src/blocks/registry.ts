import type { BlockType } from "./block.ts";

/** Each type is loaded when it is first used. */
const LOADERS: Record<string, () => Promise<BlockType>> = {
  Shell: async () => (await import("./shell.ts")).shell,
  Workflow: async () => (await import("./workflow.ts")).workflow,
  Prompt: async () => (await import("./prompt.ts")).prompt,
  Agent: async () => (await import("./agent.ts")).agent,
  CreateFile: async () => (await import("./create-file.ts")).createFile,
  EditFile: async () => (await import("./edit-file.ts")).editFile,
  ReadFiles: async () => (await import("./read-files.ts")).readFiles,
  ReadJSONState: async () => (await import("./read-json-state.ts")).readJsonState,
  WriteJSONState: async () => (await import("./write-json-state.ts")).writeJsonState,
  MergeJSONState: async () => (await import("./merge-json-state.ts")).mergeJsonState,
  HttpCall: async () => (await import("./http-call.ts")).httpCall,
  LLMCall: async () => (await import("./llm-call.ts")).llmCall,
  Embedding: async () => (await import("./embedding.ts")).embedding,
  ImageGen: async () => (await import("./image-gen.ts")).imageGen,
  Sql: async () => (await import("./sql.ts")).sql,
  Memory: async () => (await import("./memory.ts")).memory,
};

export const BLOCK_TYPES: readonly string[] = Object.keys(LOADERS);

export function loadBlockType(name: string): Promise<BlockType> | undefined {
  return BLOCK_TYPES.includes(name) ? LOADERS[name]?.() : undefined;
}
