import { packagePath } from "./package.ts";

/** The arguments with which Node starts one of our other entry points, from the bundle or, in tests, from the source. */
export function entryArguments(name: string): string[] {
  if (!import.meta.url.endsWith(".ts")) return [packagePath("dist", `${name}.js`)];
  return ["--import", import.meta.resolve("tsx"), packagePath("src", `${name}.ts`)];
}
