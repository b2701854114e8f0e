import { env } from "cloudflare:workers";
import { beforeAll, describe, expect, test } from "vitest";
import { runCode } from "../../src/code/runner.ts";
import { operations } from "../../src/operations/registry.ts";
import { adminToken, agent } from "../support/callers.ts";
import { addConnection, call } from "../support/worker.ts";

const run = (code, caller = adminToken) => call("code.run", { code }, caller);
const refusal = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });

beforeAll(async () => {
  await addConnection("first", "brevo", { apiKey: "unused" });
  await addConnection("second", "brevo", { apiKey: "unused" });
});

test("it exists only while both flags are true", () => {
  const { enabled } = operations.find(({ id }) => id === "code.run");
  expect(enabled(env)).toBe(false);
  expect(enabled({ CODE_RUNNER_ENABLED: "true" })).toBe(false);
  expect(enabled({ CODE_RUNNER_ALLOW_PRODUCTION: "true" })).toBe(false);
  expect(enabled({ CODE_RUNNER_ENABLED: "true", CODE_RUNNER_ALLOW_PRODUCTION: "true" })).toBe(true);
});

test("an agent's token may not run code", async () => {
  await expect(run("return 1", agent)).rejects.toMatchObject({ code: "forbidden" });
});

test("code reads through operations, and gives its value and logs", async () => {
  const result = await run(`
    const [{ connections }] = await Promise.all([call("connections.list"), call("connections.list", {})]);
    console.log("found", { count: connections.length });
    return { names: new Set(connections.map(({ name }) => name)), big: 2n ** 64n }; // a last comment`);
  expect(result).toEqual({
    value: { names: ["first", "second"], big: "18446744073709551616" },
    logs: ['found {"count":2}'],
  });
  expect(await run("1 + 1")).toEqual({ value: null, logs: [] });
});

test("calls are made as the caller, with its connections", async () => {
  const { value } = await run('return call("connections.list")', { ...adminToken, connections: ["second"] });
  expect(value.connections.map(({ name }) => name)).toEqual(["second"]);
});

test("nothing outlives a call, and there is no network or host", async () => {
  await run("globalThis.kept = 1; Array.prototype.marked = 1");
  const { value } = await run(
    "return [typeof kept, typeof [].marked, typeof fetch, typeof process, typeof setTimeout]",
  );
  expect(new Set(value)).toEqual(new Set(["undefined"]));
  await expect(run('return import("node:fs")')).rejects.toMatchObject({ code: "invalid_input" });
});

test.each(["proposals.withdraw", "connections.delete", "connections.test", "code.run"])(
  "calling %s is forbidden",
  async (id) => {
    await expect(run(`await call("${id}", { name: "first" })`)).rejects.toMatchObject(
      refusal("forbidden", /only read/),
    );
  },
);

test("a call's error can be caught by its code, and ends the run if it is not", async () => {
  const bad = 'call("connections.describe", { connection: "frist" })';
  expect((await run(`return ${bad}.catch((error) => error.code)`)).value).toBe("not_found");
  await expect(run(`await ${bad}`)).rejects.toMatchObject({
    code: "not_found",
    next: expect.stringContaining("first"),
  });
});

test.each([
  ["a syntax error", "\nreturn (;", /line 2: SyntaxError/],
  ["a throw", 'console.log("before");\n\nnull.x', /line 3: TypeError.*before/],
  ["a promise that never settles", "await new Promise(() => {})", /nothing will settle/],
  ["a circular value", "const a = {}; a.a = a; return a", /circular/],
  ["endless recursion", "const f = () => f() + 1; f()", /stack overflow/],
])("%s is named", async (_, code, pattern) => {
  await expect(run(code)).rejects.toMatchObject(refusal("invalid_input", pattern));
});

describe("with a clock that stands still", () => {
  const frozen = (code) => runCode(code, { now: () => 0, call: async () => ({ value: 1 }) });

  test.each([
    ["an endless loop that catches everything", "for (;;) try { for (;;); } catch {}", /two seconds/],
    [
      "a loop over a costly built-in",
      "const a = Array(1e6).fill(0); for (;;) try { a.includes(1) } catch {}",
      /two seconds/,
    ],
    ["a regular expression that explodes", 'return /(a+)+$/.test("a".repeat(60) + "b")', /two seconds/],
    ["an endless chain of promises", "for (;;) await null", /two seconds/],
    ["a list that is copied for each new item", "for (let a = []; ; ) a = [...a, 1]", /two seconds/],
    ["a memory hog", "const a = []; for (;;) try { a.push(new ArrayBuffer(1e6)) } catch {}", /48 MB/],
    ["one huge text", 'return "x".repeat(2e8).length', /48 MB/],
    ["endless calls", 'for (;;) await call("any")', /400 calls/],
    ["a huge value", 'return "x".repeat(20000)', /returned more/],
  ])("%s is stopped, and the next run is unharmed", async (_, code, pattern) => {
    await expect(frozen(code)).rejects.toMatchObject(refusal("limit_exceeded", pattern));
    expect((await frozen("return 1")).value).toBe(1);
  });

  test("a join of 80,000 records fits", async () => {
    const { value } = await frozen(`
      const people = Array.from({ length: 80000 }, (_, i) => ({ email: "Person" + i + "@example.test", spent: i % 1000 }));
      const known = new Set(people.filter((_, i) => i % 2).map(({ email }) => email.toLowerCase()));
      return people.filter(({ email, spent }) => spent > 500 && !known.has(email.toLowerCase())).length`);
    expect(value).toBe(80 * 249);
  });

  test("a flood of logs is cut, and the cut is marked", async () => {
    const { logs } = await frozen('for (let i = 0; i < 5000; i++) console.log("line", i)');
    expect(JSON.stringify(logs).length).toBeLessThan(4200);
    expect(logs.at(-1)).toContain("cut");
  });
});

test("where the clock runs, it is the clock that decides", async () => {
  const loop = "for (let i = 0; i < 2e7; i++); return 1";
  const withClock = (msATick) => {
    let time = 0;
    const now = () => {
      time += msATick;
      return time;
    };
    return runCode(loop, { now, call: async () => ({ value: 1 }) });
  };
  await expect(withClock(0)).rejects.toMatchObject(refusal("limit_exceeded", /two seconds/));
  await expect(withClock(100)).rejects.toMatchObject(refusal("limit_exceeded", /two seconds/));
  expect((await withClock(0.01)).value).toBe(1);
});
