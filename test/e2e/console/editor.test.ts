import { expect, test } from "vitest";
import { desktop, devices, hostile, inspect, phone, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();
const SAVE = "Save as a draft and plan";

const saved = async (sync) => (await site.local.call("syncs.get", { sync })).definition;

/** Each step waits for the form to follow: by itself with the script, and through a button without it. */
function editorOn(page, { javaScriptEnabled: scripted = true } = {}) {
  const idle = () => page.locator("form.live:not(.updating)").waitFor();
  const control = (label, within) => within.getByLabel(label, { exact: true }).last();
  async function edit(act) {
    if (scripted) await idle();
    await act();
    await (scripted ? idle() : press(page, "Update the preview"));
  }
  return {
    row: (name) => page.getByRole("group", { name, exact: true }),
    choose: (label, value, within = page) => edit(() => control(label, within).selectOption(value)),
    tick: (name, checked = true) => edit(() => page.getByLabel(name).setChecked(checked)),
    type: (label, text, within = page) =>
      edit(async () => {
        await control(label, within).fill(text);
        await control(label, within).blur();
      }),
    push: (name, within = page) =>
      scripted ? edit(() => within.getByRole("button", { name, exact: true }).click()) : press(page, name, within),
    preview: () => textOf(page, "#preview"),
  };
}

/** A save with warnings shows them on the way. */
async function saveToPlan(page) {
  await press(page, SAVE);
  if (!page.url().includes("/plans/")) await press(page, "Review the plan");
  expect(page.url()).toContain("/plans/");
}

test.for(devices)(
  "a sync with a total, a filter and a list is made with no JSON, on a $name screen",
  async (device) => {
    const { sql } = site.database;
    const [people, orders] = [`${device.name}_buyers`, `${device.name}_orders`];
    await sql.unsafe(`
    create table ${people} (id int primary key, email text, first_name text, last_name text);
    create table ${orders} (id int primary key, ${device.name}_buyer_id int, total numeric);
    insert into ${people} select n, 'buyer' || n || '@${device.name}.example', 'Name ' || n, 'Family' from generate_series(1, 9) n;
    insert into ${orders} select n, n, n * 50 from generate_series(1, 9) n`);
    for (let count = 0; count < 60; count++) site.brevo.addList(`Campaign ${device.name} ${count}`);
    site.brevo.addList(`Café regulars ${device.name}`);

    const page = await site.open(device, "/start");
    await press(page, "Open the editor");
    const { row, choose, type, tick, push, preview } = editorOn(page, device);
    expect(await preview()).toContain("Choose the connection that has the records");
    await inspect(page, "editor-empty");
    await choose("From the connection", "shop");
    await choose("Read its", people);
    await push("+ Add related data");
    await choose("Related records", orders);
    await choose("Total", "sum");
    await choose("Of", "total");
    await push("+ Add a condition");
    await choose("Where", `${orders}.sum_total`, row("Condition 1"));
    await choose("Test", "gt");
    await type("Value", "200");
    await choose("To the connection", "brevo");
    await choose("Write its", "contacts");
    await type("Find a list, or name a new one", `${device.name} cafe`);
    await tick(`Café regulars ${device.name}`);
    await push("Add all 2");
    await choose("Run it", "daily");
    await choose("Time zone", "Europe/Paris");
    expect(await page.locator("#next-times li").allInnerTexts()).toEqual(
      Array(3).fill(expect.stringContaining("06:00")),
    );
    expect(await preview()).toMatch(
      new RegExp(`5 records are selected.*buyer5@${device.name}.example FIRSTNAME Name 5`),
    );
    await inspect(page, "editor-filled");

    await saveToPlan(page);
    const name = `${people}-to-brevo`;
    expect(await textOf(page, "h1")).toContain(`Turn on the sync “${name}”, for about 5 records`);
    const aggregate = [{ fn: "sum", field: "total", as: "sum_total" }];
    expect(await saved(name)).toEqual({
      name,
      source: {
        connection: "shop",
        stream: people,
        with: { [orders]: { stream: orders, on: { [`${device.name}_buyer_id`]: "id" }, aggregate } },
        where: [{ field: `${orders}.sum_total`, op: "gt", value: 200 }],
      },
      destination: { connection: "brevo", stream: "contacts", options: { lists: [`Café regulars ${device.name}`] } },
      mapping: { email: "email", FIRSTNAME: "first_name", LASTNAME: "last_name" },
      schedule: "0 6 * * *",
      timezone: "Europe/Paris",
    });
    expect(site.brevo.contact(`buyer5@${device.name}.example`)).toBeUndefined();
  },
);

test.for([phone, desktop])(
  "a field's rules repair a rejected value, and the rest is kept, on a $name screen",
  async (device) => {
    const scopes = { early: { where: [{ field: "id", op: "lt", value: 50 }] } };
    const mapping = { email: "email", FIRSTNAME: { template: "\n{{ first_name }}\n" }, SMS: "last_name" };
    const shop = await site.draft({ rows: 2, scopes, mapping, description: hostile, guards: { clearShare: 0.07 } });
    await shop.edit(1, { first_name: hostile, last_name: "06 12 34 56 78" });
    const page = await site.open(device, `/syncs/${shop.name}`);
    await press(page, "Edit");
    const { row, choose, type, push, tick, preview } = editorOn(page);
    expect(await textOf(page, "#draft")).toContain("has saved a draft of this sync");
    expect(await textOf(page, "#kept")).toContain("the scope “early”");
    expect(await preview()).toContain("Give the country in that field's rules");

    await page.getByText("Rules for SMS").click();
    await type("Country of numbers without a prefix", "FR", row("Rules for SMS"));
    await choose("If the value is not valid", "skip", row("Rules for SMS"));
    expect(await preview()).toContain("+33612345678");
    expect(await preview()).toContain(hostile);
    expect(await preview()).toContain("Left out");

    await push("+ Add a field");
    await choose("Destination field", "A new field…", row("New field"));
    await type("Destination field", "NUMBER", row("New field"));
    await choose("Filled from", "id", row("NUMBER"));
    await page.getByText("Undo, audits").click();
    await press(page, SAVE);
    expect(await textOf(page, "#notices")).toMatch(/^The field NUMBER: .* tick “Create what is missing”/);
    await page.getByText("Rules for SMS").click();
    await page.getByText("Undo, audits").click();
    await inspect(page, "editor-refused");
    await tick("Create what is missing");
    expect(await preview()).toContain("creates the attribute “NUMBER”");
    await saveToPlan(page);
    expect(await saved(shop.name)).toEqual({
      ...shop.definition,
      destination: { ...shop.definition.destination, create: true },
      mapping: { ...mapping, SMS: { from: "last_name", country: "FR", ifInvalid: "skip" }, NUMBER: "id" },
    });
  },
);

test("a draft that is saved meanwhile is shown before it is replaced, and a new schedule needs no plan", async () => {
  const shop = await site.draft({ rows: 2 });
  const page = await site.open(desktop, (await shop.plan()).approvalUrl);
  await Promise.all([page.waitForEvent("load"), page.click("[value=approve_and_apply]")]);
  await expect.poll(shop.delivered, { timeout: 20_000 }).toBe(2);
  const { choose, tick } = editorOn(page);
  await page.goto(`/syncs/${shop.name}/edit`);
  await choose("Run it", "hourly");
  await press(page, SAVE);
  expect(page.url()).toContain(`/syncs/${shop.name}?done=saved`);

  await press(page, "Edit");
  await tick("Only update");
  const theirs = { ...shop.definition, mapping: { email: "email" } };
  await site.local.call("syncs.save", theirs);
  await press(page, SAVE);
  expect(await textOf(page, "#notices")).toMatch(/changed while you were editing.*Field FIRSTNAME \+ New/);
  expect(await saved(shop.name)).toEqual(theirs);
  expect(await page.locator("#draft").count()).toBe(0);
  await inspect(page, "editor-conflict");
  await press(page, SAVE);
  expect(JSON.parse(await textOf(page, "#replaced pre"))).toEqual(theirs);
  expect(await saved(shop.name)).toEqual({ ...shop.definition, mode: "update_only", schedule: "0 * * * *" });

  await page.goto(`/syncs/${shop.name}/edit`);
  await press(page, "Start from the live version instead");
  expect(await page.getByLabel("Add and update").isChecked()).toBe(true);
});

test("the JSON view has the form's edits, keeps a text that it refuses, and leads back", async () => {
  const shop = await site.draft({ rows: 2 });
  const page = await site.open(phone, `/syncs/${shop.name}/edit`);
  await page.getByLabel("Description").fill("Typed just now");
  await press(page, "Edit as JSON");
  const json = page.getByLabel("Definition, as JSON");
  const text = await json.inputValue();
  expect(JSON.parse(text)).toEqual({ ...shop.definition, description: "Typed just now" });
  for (const [typed, cause] of [
    [text.slice(0, -1), "not valid JSON"],
    [text.replace(shop.name, "another"), "cannot be given another name"],
  ]) {
    await json.fill(typed);
    await press(page, SAVE);
    expect(await textOf(page, "[role=alert]")).toContain(cause);
    expect(await json.inputValue()).toBe(typed);
  }
  await inspect(page, "editor-json");
  await json.fill(text.replace("*/15", "*/5"));
  await press(page, "Back to the form");
  expect(await page.getByLabel("Run it").inputValue()).toBe("5");
});

test("edits outlast a destination that cannot be reached", async () => {
  const destination = { connection: "brevo", stream: "contacts", options: { listIds: [2] } };
  const shop = await site.draft({ rows: 2, destination });
  const page = await site.open(phone, `/syncs/${shop.name}/edit`);
  const { type, tick, push } = editorOn(page);
  site.brevoFault = () => Response.json({ code: "unauthorized", message: "Key not found" }, { status: 401 });
  await tick("Mirror");
  expect(await textOf(page, "#notices")).toContain("The choices from brevo could not be loaded");
  await inspect(page, "editor-unreachable");
  site.brevoFault = undefined;
  await push("Try again");
  await type("Find a list, or name a new one", "Brand new");
  await tick("Create the list “Brand new”");
  await saveToPlan(page);
  expect(await saved(shop.name)).toMatchObject({
    mode: "mirror",
    destination: { create: true, options: { listIds: [2], lists: ["Brand new"] } },
  });
});

test.for(devices)("a recipe opens in the editor, and is finished there, on a $name screen", async (device) => {
  const shop = await site.draft({ rows: 4 });
  // Two lists of one name can be told apart only by their ids.
  const [, id] = [1, 2].map(() => site.brevo.addList(`Twice ${device.name}`));
  const page = await site.open(device, "/start");
  await press(page, "Start from a recipe");
  await press(page, "A Postgres query as a Brevo list");
  const { choose, type, tick } = editorOn(page, device);
  await press(page, SAVE);
  expect(await textOf(page, "[role=alert]")).toContain("Choose the records to read");
  expect(await textOf(page, "#recipe")).toContain("Choose a list");
  await inspect(page, "recipe");
  await choose("Read its", shop.name);
  await type("Find a list, or name a new one", `twice ${device.name}`);
  await tick(`#${id}`);
  await type("Name of the sync", shop.name);
  await press(page, SAVE);
  expect(await textOf(page, "[role=alert]")).toContain("there is already a sync named");
  await type("Name of the sync", `list-${device.name}`);
  await saveToPlan(page);
  expect(await textOf(page, "h1")).toContain(`Turn on the sync “list-${device.name}”, for about 4 records`);
  expect((await saved(`list-${device.name}`)).destination.options).toEqual({ listId: id });
  expect(await saved(shop.name)).toEqual(shop.definition);
  expect(shop.delivered()).toBe(0);
});
