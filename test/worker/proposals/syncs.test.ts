import { describe, expect, test } from "vitest";
import { approver } from "../../support/callers.ts";
import { send, signedIn } from "../../support/site.ts";
import { call } from "../../support/worker.ts";
import { connectBrevo, connectPostgres, NO_WRITES, turnOn } from "../recipes/setup.ts";
import { carryOut } from "./support.ts";

const [ADA, BO] = ["ada", "bo"].map((name) => `${name}@example.test`);

async function openShop() {
  const shop = await connectPostgres(`create table customers (id int primary key, email text, name text, surname text);
    insert into customers values (1, '${ADA}', 'Adda', 'Byron'), (2, '${BO}', 'Bo', 'Lind')`);
  const brevo = await connectBrevo();
  const source = { connection: shop.name, stream: "customers" };
  const sync = (stream, options, rest) =>
    turnOn({ name: stream, source, destination: { connection: brevo.name, stream, options }, ...rest });
  return { shop, brevo, source, list: brevo.addList("News"), sync };
}

const mapping = { email: "email", FIRSTNAME: "name", LASTNAME: "surname" };

test("a review and the page name the live syncs that deliver the people concerned", async () => {
  const { brevo, source, list, sync } = await openShop();
  const contacts = (await sync("contacts", {}, { mapping })).plan.sync;
  const onlyBo = { ...source, where: [{ field: "id", op: "eq", value: 2 }] };
  const members = (await sync("list_members", { listId: list }, { source: onlyBo, mapping: { email: "email" } })).plan
    .sync;
  await call("syncs.save", {
    name: "draft",
    source,
    destination: { connection: brevo.name, stream: "contacts" },
    mapping,
  });
  async function review(emails) {
    const input = { list, emails };
    const { proposalId } = await call("brevo.propose", { connection: brevo.name, action: "remove_from_list", input });
    return call("proposals.review", { proposalId }, approver);
  }

  expect((await review(["cy@example.test"])).deliveredBy).toEqual({ syncs: [], complete: true });
  const { deliveredBy, proposal } = await review([ADA, BO, "cy@example.test"]);
  expect(deliveredBy.syncs).toEqual([
    { sync: contacts, records: 2 },
    { sync: members, records: 1 },
  ]);
  const { cookie } = await signedIn("approver");
  const page = await (await send(`/proposals/${proposal.proposalId}`, { headers: { cookie } })).text();
  expect(page).toContain(`The sync ${contacts} delivers 2 records that this changes.`);
  expect(page).toContain("It will not undo this.");
});

describe("a live sync", () => {
  async function openLive(stream = "contacts", mode = "upsert") {
    const { shop, brevo, list, sync } = await openShop();
    const { run } = await (stream === "contacts"
      ? sync(stream, { listIds: [list] }, { mapping, mode })
      : sync(stream, { listId: list }, { mapping: { email: "email" }, mode }));
    return {
      list,
      ada: () => brevo.contact(ADA),
      onList: () => [...brevo.contact(ADA).listIds].includes(list),
      approve: (action, input) => carryOut("brevo", brevo.name, action, input),
      async change(statement) {
        await shop.sql.unsafe(statement);
        return run(true);
      },
    };
  }
  const set = (column, value) => `update customers set ${column} = '${value}' where id = 1`;
  const leave = "delete from customers where id = 1";
  const returnAsNew = `${leave}; insert into customers values (3, '${ADA}', 'Ada', 'King')`;

  test("does not put back on a list someone whom a proposal took off, even under a new key", async () => {
    const { list, ada, onList, approve, change } = await openLive();
    await approve("remove_from_list", { list, emails: [ADA] });
    await change(set("surname", "Lovelace"));
    expect([ada().attributes.LASTNAME, onList()]).toEqual(["Lovelace", false]);
    await change(returnAsNew);
    expect([ada().attributes.LASTNAME, onList()]).toEqual(["King", false]);
  });

  test("does not create again a contact that a proposal deleted, until another creates it", async () => {
    const { ada, approve, change } = await openLive();
    await approve("delete_contact", { email: ADA });
    expect(await change(set("surname", "Lovelace"))).toMatchObject({ ...NO_WRITES, skipped: 1 });
    expect(ada()).toBeUndefined();
    await approve("upsert_contact", { email: ADA });
    await change(set("surname", "King"));
    expect(ada().attributes).toMatchObject({ FIRSTNAME: "Adda", LASTNAME: "King" });
  });

  test("keeps a corrected field through an unrelated change, and writes a real change to it", async () => {
    const { ada, approve, change } = await openLive();
    await approve("upsert_contact", { email: ADA, attributes: { FIRSTNAME: "Ada" } });
    await change(set("surname", "Lovelace"));
    expect(ada().attributes).toMatchObject({ FIRSTNAME: "Ada", LASTNAME: "Lovelace" });
    await change(set("name", "Augusta"));
    expect(ada().attributes.FIRSTNAME).toBe("Augusta");
  });

  test("writes a replaced value again when the source returns to it from another", async () => {
    const { ada, approve, change } = await openLive();
    await approve("upsert_contact", { email: ADA, attributes: { FIRSTNAME: "Ada" } });
    for (const name of ["Ada", "Adda"]) await change(set("name", name));
    expect(ada().attributes.FIRSTNAME).toBe("Adda");
  });

  test.each(["contacts", "list_members"])(
    "that mirrors %s leaves on a list someone whom a proposal added",
    async (stream) => {
      const { list, onList, approve, change } = await openLive(stream, "mirror");
      await approve("add_to_list", { list, emails: [ADA] });
      expect(await change(leave)).toMatchObject(NO_WRITES);
      expect(onList()).toBe(true);
    },
  );
});
