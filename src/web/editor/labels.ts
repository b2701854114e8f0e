// The editor's words for the keys of a definition. A key that has none here is spelled out, with its schema's description.

export const sections = {
  source: "Source",
  related: "Related data",
  filter: "Filter",
  destination: "Destination",
  mapping: "Fields",
  mode: "What it does",
  schedule: "Schedule",
  naming: "Name",
  settings: "More settings",
};
export type Section = keyof typeof sections;

export interface Label {
  label: string;
  hint?: string;
  /** The words for each value of a choice. The empty value is the default. */
  choices?: Record<string, string>;
}

export const ruleLabels: Record<string, Label> = {
  write: {
    label: "Write it",
    choices: {
      "": "Whenever it changes",
      if_empty: "Only where the field is empty",
      on_create: "Only to a new record",
      always: "Always, even over an opt-out",
    },
  },
  ifNull: {
    label: "If the source has no value",
    choices: { "": "Clear only what this sync wrote", clear: "Clear the field", skip: "Leave the field alone" },
  },
  ifInvalid: {
    label: "If the value is not valid",
    choices: { "": "Reject the record (default)", reject: "Reject the record", skip: "Send the record without it" },
  },
  as: {
    label: "Convert it to",
    choices: {
      "": "The field's own type",
      string: "Text",
      number: "A number",
      boolean: "Yes or no",
      date: "A date",
      datetime: "A date and time",
      email: "An email address",
      phone: "A phone number",
    },
  },
  format: {
    label: "Dates are written",
    choices: {
      "": "Year first",
      DMY: "Day first",
      MDY: "Month first",
      unix: "As Unix seconds",
      unix_ms: "As Unix milliseconds",
      excel: "As a spreadsheet's number",
    },
  },
  decimal: { label: "The decimal mark is", choices: { "": "Recognised", ".": "A point", ",": "A comma" } },
  country: { label: "Country of numbers without a prefix", hint: "Two letters, such as FR" },
  countryFrom: { label: "Or take the country from" },
  split: { label: "Cut into a list at", hint: "A separator, such as a comma" },
};

export const settingLabels: Record<string, Label> = {
  startFrom: {
    label: "Only records changed since",
    hint: "Empty for all records. Otherwise now, or a time such as 2026-03-01T00:00:00Z",
  },
  driftTolerance: { label: "Share of a plan that may change before it is applied (%)", hint: "5 if empty" },
  planHours: { label: "Hours that a plan lasts", hint: "1 if empty, and 24 at most" },
  onRejected: {
    label: "A rejected record",
    choices: { "": "Is set aside (default)", park: "Is set aside", hold: "Stops the sync" },
  },
  undoDays: { label: "Days to keep old values, for an undo", hint: "1 to 30" },
  auditHours: { label: "Hours between audits of the destination", hint: "No audit if empty" },
  keepOnLists: { label: "Keep people on the lists when they no longer pass the filter" },
  deleteShare: { label: "Hold deletes above (%)", hint: "10 if empty" },
  deleteCount: { label: "Hold deletes only above (records)", hint: "5 if empty" },
  renameShare: { label: "Hold address changes above (%)", hint: "10 if empty" },
  clearShare: { label: "Hold the clearing of a field above (%)", hint: "25 if empty" },
  leaveShare: { label: "Hold list removals above (%)", hint: "50 if empty" },
  growthShare: { label: "Hold new records above (%)", hint: "100 if empty" },
  fullPassHours: { label: "Hours between full passes", hint: "0 reads everything on every run" },
};

export const CREATE_LABEL = "Create what is missing";
export const KEY_LABEL = "A record is identified by";
export const MATCH_LABEL = "Records are matched by";
