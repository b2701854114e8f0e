// The labels that people, Excel and LibreOffice give to rows of totals.
import { numbersIn } from "../../records/numbers.ts";

/** These can also be a record's name, or a part of one. */
const WORD = [
  "total(?:s|es?|i)?|totaal|totalt|sum|summe|somme|suma|summa|soma|gesamt|insgesamt|razem|celkem|yhteensä|összesen|toplam",
  "ergebnis|r[eé]sult(?:at|aat|ado)?|risultato|итого?|всего|合計|合计|集計|汇总|합계",
].join("|");
/** These cannot. */
const SURE = [
  "(?:grand|sub|sous)[ -]?tota(?:ls?|al|le)|total (?:g[eé]n[eé]ral|geral)|totale (?:complessivo|generale)",
  "(?:gesamt|zwischen|teil|end) ?(?:summe|ergebnis)|summe ergebnis|eindtotaal",
  "tota(?:l|al|le) (?:r[eé]sult(?:at|aat|ado)?|risultato)|(?:r[eé]sultat|resultado|risultato) totale?",
  "totalsumma?|hovedtotal|suma końcowa|celkový součet|kaikki yhteensä|végösszeg|genel toplam|общий итог",
  "総計|总计|總計|小計|小计|총합계",
].join("|");
const PLAIN_LABEL = new RegExp(`^(?:${WORD})$`, "i");
const SURE_LABEL = new RegExp(`^(?:(?:${WORD}) ?:|(?:${SURE}) ?:?)$`, "i");
const WITHIN_LABEL = new RegExp(`(?:^|\\s)(?:sub)?(?:${WORD})(?:$|[\\s:])`, "i");

const isFigure = (cell: string) => cell === "" || cell === "-" || numbersIn(cell.replace(/ ?%$/, "")).length > 0;

/** `sure`: only totals have it. `plain`: one word, such as Total. `within`: that word among others. */
export function kindOfLabel(label: string): "sure" | "plain" | "within" | undefined {
  if (SURE_LABEL.test(label)) return "sure";
  if (!WITHIN_LABEL.test(label)) return undefined;
  return PLAIN_LABEL.test(label) ? "plain" : "within";
}

/** The group that a label such as "West Total" names. */
export const groupIn = (label: string) => label.replace(WITHIN_LABEL, "").trim();

export const hasOnlyFiguresAfter = (row: string[], at: number) => row.slice(at + 1).every(isFigure);

/** The column of a row's label, if it has a label that speaks of totals and then only numbers and gaps. */
export function labelIn(row: string[]): number | undefined {
  const at = row.findIndex((cell) => cell !== "");
  return kindOfLabel(row[at] ?? "") && hasOnlyFiguresAfter(row, at) ? at : undefined;
}
