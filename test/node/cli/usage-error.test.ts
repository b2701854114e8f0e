import { Command } from "commander";
import { expect, test } from "vitest";
import { addDeployCommand } from "../../../src/cli/deploy/command.ts";
import { usageFailure, withoutPasswords } from "../../../src/cli/usage-error.ts";

const URL = "postgres://u:sekret@127.0.0.1:1/db";

test.each([
  [["deploy", "--dry-run", "--database", "SHOP", URL], "Expected 0 arguments but got 1."],
  [["deploy", "--dry-run", "--key=sekret"], "unknown option '--key'"],
  [["deploy", "--dry-run", "-psekret"], "unknown option '-p'"],
  [["deploy", "--dry-run", "--jurisdiction", URL], "argument is invalid. Allowed choices"],
  [[URL], "unknown command"],
  [["deplyo"], "unknown command 'deplyo'"],
])("the error for %j gives its cause and no secret", async (args, cause) => {
  const program = new Command().exitOverride().configureOutput({ outputError() {} });
  addDeployCommand(program);
  const { code, message, next } = await program.parseAsync(args, { from: "user" }).catch(usageFailure);
  expect({ code, message }).toEqual({ code: "invalid_input", message: expect.stringContaining(cause) });
  expect(message + next).not.toContain("sekret");
});

test("a URL that stands for a file loses its password", () => {
  expect(withoutPasswords(`ENOENT: open '${URL}'`)).toBe("ENOENT: open 'postgres://u:…@127.0.0.1:1/db'");
});
