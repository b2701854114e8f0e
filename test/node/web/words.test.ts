import { expect, test } from "vitest";
import { definition } from "../../../src/state/definition.ts";
import { adviceOf, causeOf } from "../../../src/web/design/fault.tsx";
import { definitionFacts, mappingFacts, scheduleText } from "../../../src/web/syncs/definition-text.ts";
import { reasonText, relativeTime } from "../../../src/web/words.ts";

const base = {
  name: "customers",
  source: { connection: "shop", stream: "customers" },
  destination: { connection: "brevo", stream: "contacts" },
  mapping: { email: "email" },
};

const settings = {
  source: [
    { connection: "other" },
    { stream: "other" },
    { key: "id" },
    { cursorField: "at" },
    { where: [{ field: "vip", op: "eq", value: true }] },
  ],
  destination: [{ connection: "other" }, { stream: "other" }, { matchOn: "ext_id" }, { options: { listIds: [2] } }],
  guards: [
    { deleteShare: 1 },
    { deleteCount: 0 },
    { fullPassHours: 0 },
    { renameShare: 1 },
    { clearShare: 1 },
    { leaveShare: 1 },
    { growthShare: 9 },
  ],
  scopes: [{ all: { where: [] } }],
  mode: ["mirror", "append"],
  once: [true],
  schedule: ["0 * * * *"],
  timezone: ["Europe/Paris"],
  startFrom: ["now"],
  driftTolerance: [0],
  planHours: [24],
  onRejected: ["hold"],
  keepOnLists: [true],
  undoDays: [7],
  auditHours: [24],
};

test("every setting that a definition can have changes what the approver reads", () => {
  expect(["name", "description", "mapping", ...Object.keys(settings)].sort()).toEqual(
    Object.keys(definition.shape).sort(),
  );
  for (const [name, values] of Object.entries(settings)) {
    for (const value of values) {
      const changed = { ...base, [name]: typeof value === "object" ? { ...base[name], ...value } : value };
      expect(definitionFacts(changed), JSON.stringify({ [name]: value })).not.toEqual(definitionFacts(base));
    }
  }
});

test("a mapping reads as words, and a part that has none is shown as written", () => {
  const mapping = {
    TIER: { map: { 1: "gold" }, from: "tier" },
    SPENT: { as: "number", from: "total" },
    ORIGIN: { value: "shop" },
    NOTE: { value: null },
    items: { from: "lines", each: { sku: "sku" } },
    ODD: { constructor: 1 },
  };
  expect(mappingFacts({ ...base, mapping })).toEqual({
    TIER: "tier, with “1” as “gold”",
    SPENT: "total, as number",
    ORIGIN: "Always “shop”",
    NOTE: "No value, which clears one that the sync delivered",
    items: "lines, for each item (sku: sku)",
    ODD: "constructor 1",
  });
});

test("a schedule names its zone where the zone matters", () => {
  expect(scheduleText({ schedule: "*/15 * * * *" })).toBe("Every 15 minutes");
  expect(scheduleText({ schedule: "30 6 * * *" })).toBe("At 06:30 (UTC)");
  expect(scheduleText({ schedule: "30 6 * * 1", timezone: "Europe/Paris" })).toBe(
    "At 06:30, only on Monday (Europe/Paris)",
  );
});

test("times and reasons read as a person would say them", () => {
  const minutes = [-0.5, -1, -59.9, -1500, 0.5, 59.9].map((offset) => relativeTime(offset * 60_000, 0));
  expect(minutes).toEqual(["just now", "1 minute ago", "1 hour ago", "1 day ago", "in under a minute", "in 1 hour"]);
  expect(reasonText("invalid_email:email")).toBe("Invalid email: email");
});

test("an error keeps its cause and its advice, and loses what only an agent can follow", () => {
  const fault = {
    message: 'Connection "mail" was refused. It said: {"code":"unauthorized"}',
    next: "Give it a new key with connections.update. Then call syncs.run. See app.brevo.com.",
  };
  expect([causeOf(fault), adviceOf(fault)]).toEqual([
    'Connection "mail" was refused.',
    "Give it a new key. See app.brevo.com.",
  ]);
});
