import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutVirtualenv } from "../../src/checks/clean-env.ts";

test("pip may install into neither kind of active environment, nor into the Python behind it", () => {
  for (const active of [{ VIRTUAL_ENV: "/envs/mine" }, { CONDA_PREFIX: "/envs/mine" }])
    assert.deepEqual(withoutVirtualenv({ LANG: "C", ...active }), { LANG: "C", PIP_REQUIRE_VIRTUALENV: "1" });
  assert.deepEqual(withoutVirtualenv({ LANG: "C" }), { LANG: "C" });
});
