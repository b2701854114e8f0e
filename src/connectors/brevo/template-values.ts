// The values and conditions of Brevo's template language. Undefined means that only Brevo can work it out.
import { isObject } from "../../records/json.ts";

export interface Scope {
  /** `params`, and the variables of the loops around. */
  variables: Map<string, unknown>;
  /** Called with each path that has no value and no default. */
  onMissing?(path: string): void;
}

interface Known {
  value: unknown;
  /** It is not escaped in HTML. */
  safe?: boolean;
}

const OPERAND = String.raw`"[^"\\]*"|'[^'\\]*'|[\w.-]+`;
const FILTER = new RegExp(String.raw`\s*\|\s*(\w+)(?:\s*:\s*(${OPERAND}))?`, "gy");
const FIRST = new RegExp(`^(?:${OPERAND})`);
const WORDS = /(?:"[^"]*"|'[^']*'|[^\s"'=!<>])+|[=!<>]=?/g;

const isTrue = (value: unknown) =>
  typeof value === "object" && value ? Object.keys(value).length > 0 : Boolean(value);

const onText = (change: (text: string) => string) => (value: unknown) =>
  typeof value === "string" || value === null ? change(value ?? "") : undefined;

/** https://help.brevo.com/hc/en-us/articles/4405381108626. Each gives undefined for a value that it is not sure of. */
const filters = new Map<string, (value: unknown, argument: unknown) => unknown>(
  Object.entries({
    safe: (value: unknown) => value,
    default: (value: unknown, fallback: unknown) => (isTrue(value) ? value : fallback),
    upper: onText((text) => text.toUpperCase()),
    lower: onText((text) => text.toLowerCase()),
    capfirst: onText((text) => text.replace(/^./u, (letter) => letter.toUpperCase())),
    title: onText((text) => text.toLowerCase().replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase())),
    length: (value: unknown) => (Array.isArray(value) ? value.length : undefined),
    floatformat: (value: unknown, places: unknown) =>
      typeof value === "number" && typeof places === "number" && places > 0 && places <= 20
        ? value.toFixed(places)
        : undefined,
  }),
);

function operand(text: string, { variables, onMissing }: Scope): unknown {
  if (/^["']/.test(text)) return text.slice(1, -1);
  if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (text === "true" || text === "false") return text === "true";
  const [root = "", ...steps] = text.split(".");
  if (!variables.has(root) || text.includes("-")) return undefined;
  const step = (value: unknown, name: string) =>
    (isObject(value) || (Array.isArray(value) && name !== "length")) && Object.hasOwn(value, name)
      ? Reflect.get(value, name)
      : undefined;
  const value = steps.reduce(step, variables.get(root));
  if (value === undefined) onMissing?.(text);
  return value ?? null;
}

/** A variable or a literal, with its filters. */
export function evaluate(expression: string, scope: Scope): Known | undefined {
  const [first = ""] = FIRST.exec(expression) ?? [];
  const applied = [...expression.slice(first.length).matchAll(FILTER)];
  if (!first || first + applied.map(([whole]) => whole).join("") !== expression) return undefined;
  const uses = (filter: string) => applied.some(([, name]) => name === filter);
  let value = operand(first, uses("default") ? { variables: scope.variables } : scope);
  for (const [, name = "", argument] of applied) {
    if (value !== undefined) value = filters.get(name)?.(value, argument && operand(argument, scope));
  }
  return value === undefined ? undefined : { value, safe: uses("safe") };
}

function compare(left: unknown, operator: string, right: unknown): boolean | undefined {
  const isComparable = typeof left === typeof right && typeof left !== "object";
  if (operator === "==" || operator === "!=")
    return isComparable || (left === null) !== (right === null) ? (left === right) === (operator === "==") : undefined;
  if (typeof left !== "number" || typeof right !== "number") return undefined;
  return { "<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right }[operator as "<"];
}

function holds(words: string[], scope: Scope): boolean | undefined {
  const joiners = words.filter((word) => word === "and" || word === "or");
  const [joiner] = joiners;
  if (joiner) {
    // Django and its ports disagree on which of the two binds first.
    if (joiners.some((each) => each !== joiner)) return undefined;
    const at = words.indexOf(joiner);
    const sides = [holds(words.slice(0, at), scope), holds(words.slice(at + 1), scope)];
    return sides.includes(undefined) ? undefined : joiner === "and" ? sides.every(Boolean) : sides.some(Boolean);
  }
  const negated = words.length === 2 && words[0] === "not";
  const [first = "", operator, second = "", ...rest] = negated ? words.slice(1) : words;
  const [left, right] = [evaluate(first, scope), evaluate(second, scope)];
  if (!left || rest.length > 0) return undefined;
  if (!operator) return isTrue(left.value) !== negated;
  return right && compare(left.value, operator, right.value);
}

export function conditionHolds(condition: string, { variables }: Scope): boolean | undefined {
  return holds(condition.match(WORDS) ?? [], { variables });
}
