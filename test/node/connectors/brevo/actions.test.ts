import { describe, expect, test } from "vitest";
import { jsonSchemaOf } from "../../../../src/connections/description.ts";
import { many, openBrevo, person } from "./open.ts";

const email = person(0);
const refused = (part) => ({ code: "invalid_input", message: expect.stringContaining(part) });

test("every action has a preview and an object schema, and the risky ones name a hazard", () => {
  for (const action of Object.values(openBrevo().opened.client.actions)) {
    expect(jsonSchemaOf(action.input)).toMatchObject({ type: "object", additionalProperties: false });
    expect(action.preview).toBeDefined();
    if (action.risk === "high") expect(action.hazards({})).not.toEqual([]);
  }
});

describe("contacts", () => {
  test("an upsert shows the live values, and leaves a block alone", async () => {
    const { sim, action } = openBrevo();
    sim.addContact({ email, attributes: { FIRSTNAME: "Old" }, emailBlacklisted: true });
    const input = { email: email.toUpperCase(), attributes: { firstname: "New" }, listIds: ["your first list"] };
    const upsert = action("upsert_contact", input);
    expect(await upsert.preview()).toEqual({
      changes: [{ label: email, before: { FIRSTNAME: "Old" }, after: { FIRSTNAME: "New" } }],
      notes: ["Joins Your first list (0 members).", "Stays opted out of: email."],
    });
    await upsert.run();
    expect(sim.contacts()).toMatchObject([{ attributes: { FIRSTNAME: "New" }, listIds: [2], emailBlacklisted: true }]);
  });

  test.each([
    [{ FIRST_NAME: "Ann" }, 'Did you mean "FIRSTNAME"'],
    [{ SCORE: "high" }, "a number"],
    [{ SMS: "06 12" }, "country code"],
    [{ EMAIL: person(1) }, "new address"],
  ])("an upsert with %j is refused before anything is sent", async (attributes, next) => {
    const { sim, action, routes } = openBrevo();
    sim.addAttribute("SCORE", "float");
    const error = { code: "invalid_input", next: expect.stringContaining(next) };
    await expect(action("upsert_contact", { email, attributes }).check()).rejects.toMatchObject(error);
    expect(routes()).toEqual(["GET /contacts/attributes"]);
  });

  test("an unknown address can be unsubscribed, and only resubscribe lifts that", async () => {
    const { sim, action } = openBrevo();
    await action("unsubscribe", { email }).run();
    expect(sim.contact(email).emailBlacklisted).toBe(true);
    const lift = action("resubscribe", { email });
    expect(lift.hazards()).toEqual(["lifts_opt_out"]);
    expect((await lift.preview()).changes).toMatchObject([{ before: { emailBlacklisted: true } }]);
    await lift.run();
    expect(sim.contact(email).emailBlacklisted).toBe(false);
  });

  test("a delete does not take an opt-out with it unless that was approved", async () => {
    const { sim, action } = openBrevo();
    sim.addContact({ email });
    await action("delete_contact", { email }).check();
    sim.unsubscribe(email);
    await expect(action("delete_contact", { email }).run()).rejects.toMatchObject(refused("opted out"));
    const forced = action("delete_contact", { email, forgetOptOut: true });
    expect(forced.hazards()).toEqual(["deletes", "lifts_opt_out"]);
    await forced.run();
    await forced.run();
    expect(sim.contacts()).toEqual([]);
  });

  test("an attribute is created once, and can be written at once", async () => {
    const { sim, action } = openBrevo();
    const create = action("create_attribute", { name: "tier", type: "category", options: ["Gold", "Silver"] });
    await create.run();
    await create.run();
    await action("upsert_contact", { email, attributes: { TIER: "Silver" } }).run();
    expect(sim.contact(email).attributes).toEqual({ TIER: 2 });
    await expect(action("create_attribute", { name: "TIER", type: "date" }).check()).rejects.toMatchObject(
      refused("another type"),
    );
  });

  test("an event never creates a contact", async () => {
    const { sim, action } = openBrevo();
    const track = action("track_event", { email, event: "trial_started", properties: { plan: "pro" } });
    await expect(track.run()).rejects.toMatchObject(refused("no such contact"));
    sim.addContact({ email });
    await track.run();
    expect(sim.state.events).toMatchObject([{ event_name: "trial_started", event_properties: { plan: "pro" } }]);
  });
});

describe("lists", () => {
  test("a list with any number of members is created once, and the strangers are named by position", async () => {
    const { sim, action } = openBrevo();
    many(400, (n) => n !== 170 && sim.addContact({ email: person(n) }));
    const create = action("create_list", { name: "Launch", emails: many(400, person) });
    expect(create.summary()).toBe("Create the list Launch with 400 contacts");
    expect(await create.preview()).toMatchObject({ omitted: 380 });
    sim.interrupt({ route: /add$/, skip: 1, afterCommit: true });
    await expect(create.run()).rejects.toMatchObject({ fault: { kind: "unavailable" } });
    expect(await create.run()).toMatchObject({ failedPositions: [170] });
    expect(sim.state.lists).toHaveLength(2);
    expect(sim.contacts().filter(({ listIds }) => listIds.includes(3))).toHaveLength(399);
  });

  test("a list is named past the first page, and before it exists", async () => {
    const { sim, action } = openBrevo();
    const id = many(120, (n) => sim.addList(`List ${n}`)).at(-1);
    sim.addContact({ email });
    const early = action("add_to_list", { list: "Later", emails: [person(1)] });
    await early.check();
    expect((await early.preview()).changes).toMatchObject([{ after: { "On the list": true } }]);
    await action("add_to_list", { list: "List 119", emails: [email] }).run();
    expect(sim.contact(email).listIds).toEqual([id]);
    await action("remove_from_list", { list: id, emails: [email] }).run();
    expect(sim.contact(email).listIds).toEqual([]);
  });

  test("a name that two lists share is refused", async () => {
    const { sim, action } = openBrevo();
    many(2, () => sim.addList("News"));
    await expect(action("add_to_list", { list: "News", emails: [email] }).check()).rejects.toMatchObject(
      refused("several"),
    );
  });
});

describe("messages", () => {
  test("an email whose answer was lost goes out once", async () => {
    const { sim, action } = openBrevo();
    const send = action("send_email", { to: email, sender: "hello@shop.example", subject: "Hi", textContent: "Hello" });
    const key = crypto.randomUUID();
    sim.interrupt({ route: /smtp/, afterCommit: true });
    await expect(send.run(key)).rejects.toMatchObject({ fault: { kind: "unavailable" } });
    expect(await send.run(key)).toEqual({ reply: { alreadySent: true } });
    expect(sim.state.emails).toMatchObject([{ to: [{ email }] }]);
  });

  test("an email's preview shows the template, every recipient, and who has unsubscribed", async () => {
    const { sim, action } = openBrevo();
    sim.addContact({ email, emailBlacklisted: true });
    expect(
      await action("send_email", { to: [{ email: person(1) }], bcc: [email], templateId: 1 }).preview(),
    ).toMatchObject({
      message: { to: [person(1)], bcc: [email], subject: "Welcome", html: expect.stringContaining("welcome") },
      notes: [expect.stringContaining("unsubscribed")],
    });
    await expect(action("send_email", { to: email, templateId: 9 }).check()).rejects.toMatchObject(refused("template"));
  });

  test("a campaign is a draft until it is sent by name, and is sent once", async () => {
    const { sim, action, read } = openBrevo();
    sim.addContact({ email, listIds: [2] });
    const draft = { name: "Spring", subject: "Sale", sender: "hello@shop.example", templateId: 1, lists: [2] };
    expect(() => action("create_campaign", { ...draft, scheduledAt: "2027-02-01T00:00:00Z" })).toThrow("scheduledAt");
    await action("create_campaign", draft).run();
    expect(sim.state.campaigns).toMatchObject([{ status: "draft" }]);
    const send = action("send_campaign", { campaign: "Spring" });
    expect((await send.preview()).message).toMatchObject({
      subject: "Sale",
      to: ["Your first list (1 member)"],
    });
    await send.run();
    await expect(action("send_campaign", { campaign: 1 }).run()).rejects.toMatchObject(refused("not a draft"));
    expect((await read("campaigns")).records).toMatchObject([
      { status: "sent", statistics: { globalStats: { sent: 1 } } },
    ]);
  });
});

test.each([
  ["company", "companies", "revenue"],
  ["deal", "deals", "amount"],
])("a %s is created and updated, and keeps its links", async (noun, plural, attribute) => {
  const { sim, action, routes } = openBrevo();
  many(2, (n) => sim.addContact({ email: person(n) }));
  const create = action(`create_${noun}`, { name: "Acme", attributes: { [attribute]: 1 }, contacts: [person(0)] });
  await create.check();
  const { id } = (await create.run()).reply;
  const update = action(`update_${noun}`, { id, attributes: { [attribute]: 2 }, contacts: [person(1)] });
  await update.check();
  expect(routes().filter((route) => route.includes("/crm/attributes"))).toHaveLength(1);
  expect((await update.preview()).changes).toEqual([
    { label: "Acme", before: { [attribute]: 1 }, after: { [attribute]: 2 } },
  ]);
  await update.run();
  expect(sim.state[plural]).toMatchObject([{ attributes: { [attribute]: 2 }, linkedContactsIds: [1, 2] }]);
  await expect(action(`update_${noun}`, { id, attributes: { colour: "red" } }).check()).rejects.toMatchObject(
    refused("colour"),
  );
});
