const CORRECT = "Correct it at the source.";

/** `%` stands for the field that the reason names. */
const sentences: Record<string, string> = {
  invalid_number: `The value for % is not a number. ${CORRECT}`,
  ambiguous_number:
    'The value for % is written like 1,234, which has two readings. Set "decimal" in its mapping entry.',
  invalid_boolean: 'The value for % is neither true nor false. Correct it at the source, or translate it with "map".',
  invalid_date: `The value for % is not a date that exists. ${CORRECT}`,
  ambiguous_date:
    'The date for % has more than one reading. Give it a four-digit year, and set "format" in its mapping entry to ' +
    "DMY, MDY, unix, unix_ms or excel.",
  invalid_email: `The value for % is not an email address. ${CORRECT}`,
  invalid_phone: `The value for % is not a possible phone number, or has an extension. ${CORRECT}`,
  phone_needs_country:
    'The phone number for % has no country code. Set "country" in its mapping entry, or "countryFrom" to a field ' +
    "that holds two-letter codes.",
  invalid_option: 'The value for % is not one that the destination offers. Translate it with "map", or add it there.',
  invalid_array: `The value for % is not a list of objects, which "each" needs. ${CORRECT}`,
  missing_required: "The destination requires %, and this record has no value for it. Fill it in at the source.",
  template_failed: "The template for % failed on this record. Check that its filters suit the record's values.",
  template_limit: "The template for % did too much work or gave too much text for this record. Simplify it.",
  missing_key: "This record has no usable value in its key field, %. Fill it in at the source.",
  duplicate_key:
    "Another row has the same value in the key field, %, and only that one is delivered. Give each row a key of its own.",
  missing_match: "This record gives no value for %, by which the destination finds it. Fill it in at the source.",
  invalid_match: "Its match value cannot stand in an address, so it was not deleted. Delete it at the destination.",
  too_large: "This record is larger than one request to the destination may be. Map fewer or smaller fields.",
  keeps_failing:
    "The destination failed on this record three times while it took others. Look for an unusual value, then retry it.",
  forbidden_record:
    "The destination refused access three times for this record while it took others. Check its permissions there, then retry it.",
  delete_refused:
    "The source no longer has it, and the destination refused to delete it. Remove what refers to it there.",
  delete_keeps_failing:
    "The source no longer has it, and its delete failed three times while others went through. Delete it there.",
  duplicate_left_out:
    "Another record already has this value for %, so this one was saved without it. Merge the two, or change one. " +
    "If the source is right, as after a swap, use syncs.control with retry_rejected.",
  several_matches:
    "Several records at the destination have this value for %, and the sync does not guess. Merge them there.",
  associated_not_found:
    "The destination has no record with this value for %. Create or sync that first; the next full pass tries again.",
  association_refused:
    "The record was saved, and the destination refused its association for %. Check the association limits there.",
  no_contact:
    "The destination has no contact with this address, and an event would create one who can be mailed. " +
    "Sync the contact. Each run tries the event again for a day; after that, retry it.",
  edited_after_approval:
    "Someone changed it at the destination after the plan was made, so it was left as it is. To overwrite that, retry it.",
  erased: "This person was erased, so no sync delivers them.",
  superseded: "Another source record has the same match value, and changed later. Merge the two at the source.",
  refused: "The destination refused this record. Check its values against the destination's rules.",
};

/** For the codes of connectors, which follow a few patterns. */
const families: [RegExp, string][] = [
  [/opt(ed)?_out|blocked|unsubscribed/, "The person has opted out, and a sync never lifts that."],
  [/duplicate|conflict|unique|taken/, "Another record already has this value for %. Merge the two, or change one."],
  [/missing|required|not_null|^no_|empty/, "This record has no value for %. Fill it in at the source."],
  [/too_(long|large|big|many)|overflow|range/, "The value for % is past the destination's limit. Reduce it."],
  [/foreign_key|not_found|unknown/, "The destination lacks something that % refers to. Create that first."],
  [/invalid|bad_value|check|constraint/, `The destination does not accept the value for %. ${CORRECT}`],
  [/credentials|permitted|payment/, "The destination's account refused the request. Test the connection."],
  [/timeout|unavailable|unreachable|rate_limited|fail/, "The destination did not take it. It will be tried again."],
];

/** The cause of a reason code such as `invalid_phone:SMS`, and its remedy. */
export function explainReason(reason: string): string {
  const [code = "", ...rest] = reason.split(":");
  const field = rest.join(":");
  const fill = (sentence: string) => sentence.replace("%", () => field || "one of its fields");
  if (Object.hasOwn(sentences, code)) return fill(sentences[code] as string);
  const sentence = families.find(([pattern]) => pattern.test(code))?.[1];
  const words = `${code.replaceAll("_", " ")}${field && !sentence?.includes("%") ? ` (${field})` : ""}`;
  return `Not delivered: ${words}. ${fill(sentence ?? "Correct the record at the source, or the mapping.")}`;
}

const notWritten = new Map(
  Object.entries({
    update_only:
      "It is not at the destination yet, and this sync only updates. For a sync with lists, nor is a buyer who is blocked until they consent.",
    insert_only: "It is already at the destination, and this sync only adds.",
    append: "It was sent before, or a person chose not to send it, and this sync sends each record once.",
    still_claimed: "It left the source, but another source record has the same match value, so it stays.",
    opted_out: "It left the source, but the person has opted out, so it stays to remember that.",
    older_than_sync: "It left the source, but this sync did not create it, so it stays.",
    other_sync: "It left the source, but another sync still delivers it, so it stays.",
    other_sync_unknown: "It left the source, and stays until another sync of the same records can be read again.",
    changed_by_proposal: "It left the source, but an approved proposal changed it, so it stays.",
    deleted_by_proposal: "An approved proposal deleted it, and a sync does not undo that.",
    edited_since:
      "It has been edited since the run, so it is left as it is. If a later run did that, undo that one first.",
    edited_since_audit: "It has been edited again since the audit, so it is left as it is. The next audit compares it.",
    deleted_since: "It has been deleted or given another address since the run, so it is left as it is.",
    opted_out_since: "The person has opted out, and an undo never lifts that.",
    delivered_elsewhere: "Another sync delivers it too, so it stays.",
    changed_by_later_proposal: "An approved proposal has changed it, so it stays.",
    referenced: "Other rows refer to it, or may in a table that Countersign cannot read, so it is not deleted.",
    cannot_delete: "The run created it, and this destination has no way to delete it.",
    change_held: "Its change is held, and waits for a person.",
    already_gone: "It left the source, and the destination does not have it any more.",
    source_changed:
      "It changed at the source after the plan was made, or left it. The next run takes it as it is then.",
    destination_changed: "It changed at the destination after the plan was made. The next run takes it as it is then.",
    delete_held: "So many records left the source at once that their deletes wait for a person.",
    run_ended:
      "The run ended before this record was confirmed, so it may have arrived or not. The next run takes it up.",
  }),
);

/** The same for a record that is skipped, kept or left to a later run, and not rejected. */
export function explainSkip(reason: string): string {
  return notWritten.get(reason) ?? explainReason(reason);
}

/** Every reason that has a sentence of its own. */
export const reasonCodes = [...Object.keys(sentences), ...notWritten.keys()];

/** For each kind of write that an apply can leave out, what the record was not. */
export const shortfallVerbs = { write: "written", delete: "deleted", leave: "taken off the lists" };
