import { has, textOf } from "./layout.ts";
import type { Preset } from "./preset.ts";

export const cargo: Preset = (layout) => {
  if (!has(layout, "Cargo.toml")) return undefined;
  // At a root that is also a package, Cargo would test that package alone.
  const members = /^\s*\[\s*workspace\s*[.\]]/m.test(textOf(layout, "Cargo.toml")) ? " --workspace" : "";
  return {
    isSure: true,
    commands: {
      setup: "cargo fetch",
      test: `cargo test${members} --no-fail-fast`,
      lint: "cargo clippy -- -D warnings",
    },
    tests: ["**/tests/**", "**/tests.rs", "**/*_{test,tests}.rs"],
    sources: ["**/*.rs"],
    settings: ["**/Cargo.toml", ".cargo/config", ".cargo/config.toml"],
  };
};
