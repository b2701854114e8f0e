/**
 * Runs inside the guest before the caller's code. It is a function of the host's bindings, and gives the function
 * that starts that code. Only text crosses between the two sides.
 *
 * The engine counts jumps and calls, so one `includes` over 80,000 items counts as a single step. The built-ins whose
 * work grows with their input are therefore wrapped to pay by its size: in advance where the size is known.
 */
export const prelude = `(function (host) {
  "use strict";
  const { parse, stringify } = JSON;
  const { apply } = Reflect;

  let unpaid = 0;
  const pay = (items) => {
    unpaid += items;
    if (unpaid < 100000) return;
    if (!host.spend(unpaid)) throw new RangeError("out of time");
    unpaid = 0;
  };
  const size = (value) => (typeof value === "string" ? value.length / 8 : value?.length > 0 ? +value.length : 0);
  const meter = (owner, names, before, after) => {
    for (const name of typeof names === "string" ? names.split(" ") : [names]) {
      const original = owner[name];
      if (!original) continue;
      owner[name] = function (...given) {
        pay(before(this, given));
        const result = apply(original, this, given);
        if (after) pay(after * size(result));
        return result;
      };
    }
  };
  const nothing = () => 0;
  for (const list of [Array.prototype, Object.getPrototypeOf(Int8Array.prototype)]) {
    meter(list, "includes indexOf lastIndexOf fill reverse toReversed copyWithin with toSpliced", size);
    meter(list, Symbol.iterator, (items) => 5 * size(items));
    meter(list, "shift unshift splice", (items) => size(items) / 4);
    meter(list, "join flat", (items) => 8 * size(items));
    meter(list, "sort toSorted", (items) => 40 * size(items));
    meter(list, "slice concat", nothing, 1);
  }
  meter(String.prototype, "includes indexOf lastIndexOf", size);
  meter(String.prototype, "split replace replaceAll toLowerCase toUpperCase normalize", (text) => 8 * size(text));
  meter(String.prototype, "repeat padStart padEnd slice substring concat", nothing, 1);
  meter(Object, "keys values entries", nothing, 16);
  meter(Array, "from", nothing, 8);
  meter(JSON, "parse", (_, [text]) => 16 * size(text));
  meter(JSON, "stringify", nothing, 32);

  const plain = (_, value) => {
    if (typeof value === "bigint") return String(value);
    if (value instanceof Set) return [...value];
    return value instanceof Map ? Object.fromEntries(value) : value;
  };
  const show = (value) => (typeof value === "object" && !(value instanceof Error) ? stringify(value, plain) : String(value));
  const log = (...values) => host.log(values.map(show).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const refusals = new WeakMap();
  globalThis.call = async (operation, input = {}) => {
    const reply = parse(await host.call(String(operation), stringify(input, plain) ?? "{}"));
    if (!reply.error) return reply.value;
    const error = Object.assign(new Error(), reply.error);
    refusals.set(error, reply.error);
    throw error;
  };

  return async (code) => {
    try {
      const value = await (0, eval)("(async () => {" + code + "\\n})")();
      host.finish(stringify({ value: value ?? null }, plain));
    } catch (error) {
      const line = /<input>:(\\d+)/.exec(error?.stack ?? "")?.[1];
      host.finish(stringify({ error: refusals.get(error), thrown: show(error).slice(0, 500), line }));
    }
  };
})`;
