// THIS IS A CORRECTNESS BOUNDARY, NOT A SECURITY BOUNDARY. It is an internal tool for admins, and off by default.

import { z } from "zod";
import { parseJsonInput } from "../access/json-input.ts";
import { answer, OperationError } from "../errors.ts";
import { defineOperation, invoke, type Operation, readsProvider, unknownOperation } from "./operation.ts";

/** `all` gives the registry, which this operation is itself a part of. */
export function codeRunOperation(all: () => Operation[]) {
  function readOnly(id: string): Operation {
    const reads = all().filter(({ hints, needs, mcp }) => hints.readOnly && needs === "read" && mcp !== false);
    const found = reads.find((each) => each.id === id);
    if (found) return found;
    const ids = reads.map((each) => each.id);
    if (!all().some((each) => each.id === id)) {
      throw unknownOperation(id, ids);
    }
    throw new OperationError(
      "forbidden",
      `Code may only read, so it may not call ${id}.`,
      `It may call ${ids.join(", ")}.`,
    );
  }

  return defineOperation({
    id: "code.run",
    title: "Run read-only code",
    description:
      'Runs the body of an async JavaScript function. Read with `await call("data.query", {...})`, and return a ' +
      "value. No writes, no network, nothing kept, 2 s of work.",
    needs: "admin",
    enabled: (env) => env.CODE_RUNNER_ENABLED === "true" && env.CODE_RUNNER_ALLOW_PRODUCTION === "true",
    hints: readsProvider,
    input: z.strictObject({ code: z.string().min(1).max(100_000) }),
    output: z.object({ value: z.unknown(), logs: z.array(z.string()) }),
    async handler({ code }, context) {
      const { runCode } = await import("../code/runner.ts");
      return runCode(code, {
        now: context.services.now,
        call: (id, input) => answer(async () => invoke(readOnly(id), parseJsonInput(input, "A call's input"), context)),
      });
    },
  });
}
