import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chooseTarget, originOf } from "../../../src/cli/target.ts";
import { temporaryDirectory } from "../../support/local.ts";

test("an address is reduced to its origin, and is HTTPS unless it is this machine", () => {
  expect(originOf("sync.example.test/mcp")).toBe("https://sync.example.test");
  expect(originOf("http://localhost:8787/")).toBe("http://localhost:8787");
  expect(() => originOf("http://sync.example.test")).toThrow(expect.objectContaining({ code: "invalid_input" }));
});

test("a local.json that names another machine is no local mode", () => {
  const state = temporaryDirectory();
  onTestFinished(() => rmSync(state, { recursive: true }));
  writeFileSync(join(state, "local.json"), JSON.stringify({ url: "https://sync.example.test", adminToken: "x" }));
  expect(() => chooseTarget({ state })).toThrow(expect.objectContaining({ code: "unreachable" }));
});
