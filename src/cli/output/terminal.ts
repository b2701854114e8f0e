import { styleText } from "node:util";

/** Control characters, and those that reorder or break a line without being seen. */
const unsafe = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * Makes a text safe to print on one line, with no character that a terminal would interpret. All outside text passes
 * through here.
 */
export function plain(text: string): string {
  return text.replace(unsafe, (character) => (character === "\n" ? "\\n" : escaped(character)));
}

/** Like `plain`, but preserves line breaks. */
export const plainLines = (text: string) => text.split("\n").map(plain).join("\n");

/** JSON that parses to the same value and has no character that a terminal would interpret. */
export const plainJson = (value: unknown) => plainLines(JSON.stringify(value, null, 2));

/** A text as it is, and any other value as JSON. */
export const plainValue = (value: unknown) => plain(typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

export type Colour = "green" | "yellow" | "red" | "dim" | "bold";

/** Does nothing where the output is no terminal, or NO_COLOR is set. */
export const paint = (colour: Colour, text: string) => styleText(colour, text);
