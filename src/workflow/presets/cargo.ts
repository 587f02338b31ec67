import { has, textOf } from "./layout.ts";
import type { Preset } from "./preset.ts";

export const cargo: Preset = (layout) => {
  if (!has(layout, "Cargo.toml")) return undefined;
  const manifest = textOf(layout, "Cargo.toml");
  const isWorkspace = /^\s*\[\s*workspace\s*[.\]]/m.test(manifest);
  // At the root of a workspace, Cargo would test only the root's own package, or the default members.
  const leavesMembersOut = isWorkspace && /^\s*(\[\s*package\s*\]|default-members)/m.test(manifest);
  return {
    isSure: true,
    skipsNested: !isWorkspace,
    commands: {
      setup: "cargo fetch",
      test: leavesMembersOut ? "cargo test --workspace" : "cargo test",
      lint: "cargo clippy -- -D warnings",
    },
    tests: ["**/tests/**", "**/tests.rs", "**/*_{test,tests}.rs"],
    sources: ["**/*.rs"],
    settings: ["**/Cargo.toml", ".cargo/config", ".cargo/config.toml"],
  };
};
