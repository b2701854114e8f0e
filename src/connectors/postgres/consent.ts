// A table does not say what its columns mean, so this goes by names, and errs on the side of asking a person.
import type { DataRecord } from "../../records/values.ts";

const OPTED_OUT =
  /unsub(?!m)|opt(ed)?[_ -]?out|(black|block|deny)_?list|blocked|suppress|do_?not_?(e?mail|contact|call)/i;
const OPTED_IN = /subscribed|consent|opt(ed)?[_ -]?in|(accepts?|allows?|e?mail|sms)_?marketing|newsletter/i;
const YES = /^(t|true|1|y|yes|on|unsubscribed|\d{4}-\d\d-\d\d.*)$/i;
const NO = /^(f|false|0|n|no|off|null|unsubscribed|)$/i;
/** What a status column of any name says of someone who can be mailed. */
const MAILABLE = /^(subscribed|opt(ed)?[_ -]?in)$/i;

export function liftsOptOut(table: string, set: DataRecord): boolean {
  return OPTED_OUT.test(table) || lifts(set);
}

function lifts(values: object): boolean {
  return Object.entries(values).some(([name, value]) => {
    const text = (typeof value === "object" ? JSON.stringify(value) : String(value)).trim();
    if (OPTED_OUT.test(name)) return !YES.test(text);
    if (OPTED_IN.test(name)) return !NO.test(text);
    return typeof value === "object" && value !== null ? lifts(value) : MAILABLE.test(text);
  });
}
