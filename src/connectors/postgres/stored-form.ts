import Big from "big.js";
import type { Field } from "../../records/values.ts";
import { type Column, fits } from "./columns.ts";

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** How the column rounds or respells a value, or each item if it is an array. Undefined where it keeps what it is given. */
export function storedForm(column: Column): Field["asStored"] {
  const form = formOfText(column);
  return form && ((value) => form(textOf(value)) ?? value);
}

function formOfText(column: Column): ((text: string) => unknown) | undefined {
  const { kind, type, declared } = column;
  if (kind === "uuid") return (text) => text.replace(/[{}-]/g, "").toLowerCase();
  if (/^time\b.*without/.test(type)) return (text) => text.replace(/^\d:/, "0$&").replace(/^\d\d:\d\d$/, "$&:00");
  if (/^real\b/.test(type)) return (text) => (fits(column, text) ? Math.fround(Number(text)) : undefined);
  const scale = /^numeric\(\d+,(-?\d+)\)/.exec(declared)?.[1];
  if (scale === undefined) return undefined;
  return (text) => (fits(column, text) ? new Big(text).round(Number(scale), Big.roundHalfUp).toFixed() : undefined);
}
