// Fills an email's parameters in for its preview. What only Brevo can work out stays as written, and is never guessed.
import { listed, number } from "../../wording.ts";
import { type Branch, type Part, parseTemplate } from "./template-syntax.ts";
import { conditionHolds, evaluate, type Scope } from "./template-values.ts";

const MAX_STEPS = 50_000;
const MAX_CHARACTERS = 2_000_000;
const MOST_NAMED = 5;

const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => entities[character] ?? "");

function some(names: Set<string>): string {
  const first = [...names].slice(0, MOST_NAMED).map((name) => name.slice(0, 80));
  return listed(names.size > MOST_NAMED ? [...first, `${number(names.size - MOST_NAMED)} more`] : first);
}

interface Place extends Scope {
  escapes: boolean;
}

/** Fills the parts of one message, and remembers what it could not fill. */
export class TemplateFiller {
  readonly #params: Record<string, unknown>;
  readonly #missing = new Set<string>();
  readonly #unfilled = new Set<string>();
  #gaveUp = false;
  #steps = 0;
  #characters = 0;

  constructor(params: Record<string, unknown> = {}) {
    this.#params = params;
  }

  fill(text: string | undefined, as: "html" | "text"): string | undefined {
    if (text === undefined) return undefined;
    const parts = parseTemplate(text);
    const variables = new Map([["params", this.#params]]);
    const place = { variables, escapes: as === "html", onMissing: (path: string) => this.#missing.add(path) };
    const filled = parts && this.#parts(parts, place);
    if (filled !== undefined && !this.#isSpent()) return filled;
    this.#gaveUp = true;
    return text;
  }

  /** What the approver must know about the difference between the preview and the message. */
  notes(): string[] {
    if (this.#gaveUp)
      return [
        "The template is malformed or too large to fill in, so it is shown as written. Its values are in the request.",
      ];
    return [
      this.#missing.size > 0 &&
        `The message has a gap where it uses ${some(this.#missing)}, for which no value is given.`,
      this.#unfilled.size > 0 &&
        `Brevo works these out as it sends, so they are shown as written: ${some(this.#unfilled)}.`,
    ].filter((note) => note !== false);
  }

  #isSpent(): boolean {
    return this.#steps > MAX_STEPS || this.#characters > MAX_CHARACTERS;
  }

  #counted(text: string): string {
    this.#characters += text.length;
    return text;
  }

  #asWritten(source: string): string {
    this.#unfilled.add(source);
    return this.#counted(source);
  }

  #parts(parts: Part[], place: Place): string {
    let text = "";
    for (const part of parts) {
      this.#steps++;
      if (this.#isSpent()) break;
      text += this.#part(part, place);
    }
    return text;
  }

  #part(part: Part, place: Place): string {
    if (part.kind === "text") return this.#counted(part.source);
    if (part.kind === "tag") return this.#asWritten(part.source);
    if (part.kind === "block") {
      const everyBranch = () =>
        part.branches.map(({ source, parts }) => this.#asWritten(source) + this.#parts(parts, place)).join("");
      return this.#block(part.name, part.branches, place) ?? everyBranch() + this.#counted(part.end);
    }
    const known = evaluate(part.expression, place);
    if (!known || (typeof known.value === "object" && known.value !== null)) return this.#asWritten(part.source);
    const text = String(known.value ?? "");
    return this.#counted(place.escapes && !known.safe ? escaped(text) : text);
  }

  #block(name: string, branches: Branch[], place: Place): string | undefined {
    const [{ argument, parts }, otherwise] = branches as [Branch, Branch?];
    if (name === "comment") return "";
    if (name === "verbatim") return this.#parts(parts, place);
    if (name === "autoescape") return this.#parts(parts, { ...place, escapes: argument !== "off" });
    if (name === "for") return this.#loop(argument, parts, otherwise?.parts ?? [], place);
    if (name !== "if") return undefined;
    for (const branch of branches) {
      const taken = branch.name === "else" || conditionHolds(branch.argument, place);
      if (taken === undefined) return undefined;
      if (taken) return this.#parts(branch.parts, place);
    }
    return "";
  }

  #loop(argument: string, body: Part[], ifEmpty: Part[], place: Place): string | undefined {
    const [, variable = "", list = ""] = /^(\w+)\s+in\s+(\S+)$/.exec(argument) ?? [];
    const known = evaluate(list, place);
    const items = known && (known.value ?? []);
    if (!Array.isArray(items)) return undefined;
    if (items.length === 0) return this.#parts(ifEmpty, place);
    let text = "";
    for (const item of items) {
      if (this.#isSpent()) break;
      text += this.#parts(body, { ...place, variables: new Map(place.variables).set(variable, item) });
    }
    return text;
  }
}
