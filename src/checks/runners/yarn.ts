// Yarn puts a `node` of its own first on PATH. Ours goes before it, for the scripts that set NODE_OPTIONS anew.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

export const yarn: Runner = { preload };

function preload(kit: Kit): void {
  if (!/\/yarn(-[\d.]+|\/lib\/cli)?\.c?js$/.test(kit.program)) return;
  const { prototype } = kit.load("node:child_process").ChildProcess;
  const { spawn } = prototype;
  const first = `PATH=${kit.path.join(kit.scratch, "bin")}${kit.path.delimiter}`;
  prototype.spawn = function (this: unknown, options: { envPairs?: string[] }) {
    const envPairs = options.envPairs?.map((pair) => (pair.startsWith("PATH=") ? first + pair.slice(5) : pair));
    return spawn.call(this, { ...options, envPairs });
  };
}
