// Parses Brevo's template language, which is Django's and not Liquid: https://help.brevo.com/hc/en-us/articles/4402386448530

/** `source` is a tag as it was written. */
export type Part =
  | { kind: "text"; source: string }
  | { kind: "output"; source: string; expression: string }
  | { kind: "tag"; source: string }
  | { kind: "block"; name: string; branches: Branch[]; end: string };

/** A block's opening tag, or an `elif`, `else` or `empty` inside it, with what follows. */
export interface Branch {
  source: string;
  name: string;
  argument: string;
  parts: Part[];
}

/** The bounds keep the search linear in text that opens tags and never closes them. */
const TAG = /(\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,500}%\}|\{#[^{}\n]{0,500}#\})/;
const MAX_DEPTH = 30;
const BRANCHES = ["elif", "else", "empty"];

function wordsOf(source: string): [name: string, argument: string] {
  const [, name = "", argument = ""] = /^\{%-?\s*(\w*)(.*?)-?%\}$/s.exec(source) ?? [];
  return [name, argument.trim()];
}

/** Undefined if its blocks do not nest. A block is any tag that the text also closes. */
export function parseTemplate(text: string): Part[] | undefined {
  const pieces = text.split(TAG);
  const names = new Set(pieces.filter((_, index) => index % 2 === 1).map((tag) => wordsOf(tag)[0]));
  const top: Part[] = [];
  const open: Extract<Part, { kind: "block" }>[] = [];
  for (const [index, source] of pieces.entries()) {
    const block = open.at(-1);
    const parts = block?.branches.at(-1)?.parts ?? top;
    const [name, argument] = index % 2 === 1 ? wordsOf(source) : ["", ""];
    const branch = { source, name, argument, parts: [] };
    if (block && name === `end${block.name}`) {
      block.end = source;
      open.pop();
    } else if (index % 2 === 0 || block?.name === "verbatim" || block?.name === "comment") {
      parts.push({ kind: "text", source });
    } else if (source.startsWith("{{")) {
      parts.push({ kind: "output", source, expression: source.slice(2, -2).trim() });
    } else if (block && BRANCHES.includes(name)) {
      block.branches.push(branch);
    } else if (name && names.has(`end${name}`)) {
      const opened = { kind: "block" as const, name, branches: [branch], end: "" };
      parts.push(opened);
      if (open.push(opened) > MAX_DEPTH) return undefined;
    } else if (source.startsWith("{%")) {
      parts.push({ kind: "tag", source });
    }
  }
  return open.length === 0 ? top : undefined;
}
