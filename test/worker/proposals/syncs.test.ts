import { expect, test } from "vitest";
import { approver } from "../../support/callers.ts";
import { send, signedIn } from "../../support/site.ts";
import { call } from "../../support/worker.ts";
import { connectBrevo, connectPostgres, turnOn } from "../recipes/setup.ts";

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
