// THIS IS A CORRECTNESS BOUNDARY, NOT A SECURITY BOUNDARY. It keeps an admin's mistakes from writing, hanging the
// Worker or leaking into the next call. It is not built to hold hostile code: never let a customer's code reach it.
import variant from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSDeferredPromise } from "quickjs-emscripten-core";
import { type Answer, OperationError, type PublicError, unwrap } from "../errors.ts";
import { Meter } from "./meter.ts";
import { prelude } from "./prelude.ts";

/** Each call takes up to two of the 1,000 D1 queries that a request may make. */
const MAX_CALLS = 400;
const MAX_CALL_CHARACTERS = 2_000_000;
const MAX_WALL_MS = 120_000;
const MAX_VALUE_CHARACTERS = 19_000;
const MAX_LOG_CHARACTERS = 4_000;
const STACK_BYTES = 128 * 1024;
const JOBS_A_TURN = 1_000;
/** The cost of running one promise job, in the meter's items. */
const ITEMS_A_JOB = 50;

export interface Bindings {
  now(): number;
  /** This is the only way for the code to reach anything outside. `input` is JSON. */
  call(operation: string, input: string): Promise<Answer<unknown>>;
}

interface Call {
  operation: string;
  input: string;
  reply: QuickJSDeferredPromise;
}

/** Runs the body of an async function in an engine of its own, which is dropped whole, handles and all. */
export async function runCode(code: string, bindings: Bindings): Promise<{ value: unknown; logs: string[] }> {
  const startedAt = bindings.now();
  const meter = new Meter(bindings.now);
  // Wrangler knows WebAssembly only by a specifier's ending, and would hoist a static import to the Worker's start.
  const { default: wasmModule } = await import(
    "../../node_modules/@jitl/quickjs-wasmfile-release-sync/dist/emscripten-module.wasm"
  );
  const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule, wasmMemory: meter.memory }));
  const runtime = engine.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: () => !meter.tick() });
  const guest = runtime.newContext();

  const log = createLog();
  const calls: Call[] = [];
  let made = 0;
  let sent = 0;
  let ending: string | undefined;

  const host = guest.newObject();
  const bind = (name: string, work: Parameters<typeof guest.newFunction>[1]) =>
    guest.setProp(host, name, guest.newFunction(name, work));
  bind("spend", (items) => (meter.spend(guest.getNumber(items)) ? guest.true : guest.false));
  bind("log", (line) => log.add(() => guest.getString(line)));
  bind("finish", (text) => {
    ending = guest.getString(text);
  });
  bind("call", (operation, input) => {
    const reply = guest.newPromise();
    if (++made <= MAX_CALLS && sent <= MAX_CALL_CHARACTERS) {
      const call = { operation: guest.getString(operation), input: guest.getString(input), reply };
      sent += call.operation.length + call.input.length;
      calls.push(call);
    }
    return reply.handle;
  });

  const enter = (work: () => void) => {
    try {
      meter.run(work);
      while (ending === undefined && runtime.hasPendingJob() && made <= MAX_CALLS) {
        meter.run(() => {
          const ran = runtime.executePendingJobs(JOBS_A_TURN);
          meter.spend(ITEMS_A_JOB * (ran.error ? 1 : ran.value));
        });
      }
    } catch (error) {
      // The engine's frames can use up the Worker's own stack before the engine notices.
      throw error instanceof RangeError ? tooMuch("recursed too deeply", "Use a loop.") : error;
    }
    if (made > MAX_CALLS)
      throw tooMuch(`made more than ${MAX_CALLS} calls`, "Ask for fewer fields, or use data.query.");
    if (sent > MAX_CALL_CHARACTERS) throw tooMuch("passed more than 2 MB to its calls", "Send smaller inputs.");
  };

  enter(() => {
    const start = guest.callFunction(guest.evalCode(prelude, "prelude").unwrap(), guest.undefined, host).unwrap();
    guest.callFunction(start, guest.undefined, guest.newString(code));
  });
  while (ending === undefined) {
    const call = calls.shift();
    if (!call) throw faulty("The code waits for a promise that nothing will settle.");
    if (bindings.now() - startedAt > MAX_WALL_MS) throw tooMuch("ran for more than two minutes", "Make fewer calls.");
    const reply = JSON.stringify(await bindings.call(call.operation, call.input));
    enter(() => guest.newString(reply).consume(call.reply.resolve));
  }
  return { value: resultOf(ending, log.lines), logs: log.lines };
}

function resultOf(ending: string, logs: string[]): unknown {
  if (ending.length > MAX_VALUE_CHARACTERS) {
    throw tooMuch(`returned more than ${MAX_VALUE_CHARACTERS} characters`, "Return a summary, or a part.");
  }
  const {
    value = null,
    error,
    thrown,
    line,
  } = JSON.parse(ending) as {
    value?: unknown;
    error?: PublicError;
    thrown?: string;
    line?: string;
  };
  if (error) unwrap({ error });
  if (thrown === undefined) return value;
  const lastLogs = logs.length > 0 ? ` Its last logs: ${logs.slice(-3).join(" | ").slice(-500)}` : "";
  throw faulty(`The code threw${line ? ` at line ${line}` : ""}: ${thrown}.${lastLogs}`);
}

function createLog() {
  const lines: string[] = [];
  let room = MAX_LOG_CHARACTERS;
  return {
    lines,
    add(read: () => string): void {
      if (room < 0) return;
      const line = read();
      const shown = line.slice(0, room);
      room -= JSON.stringify(line).length + 1;
      lines.push(room < 0 ? `${shown.toWellFormed()}… (the rest of the log is cut)` : line);
    },
  };
}

function tooMuch(what: string, next: string): OperationError {
  return new OperationError("limit_exceeded", `The code ${what}.`, next);
}

function faulty(message: string): OperationError {
  return new OperationError("invalid_input", message, "Correct the code and run it again.");
}
