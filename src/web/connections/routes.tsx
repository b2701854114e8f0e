import { Hono } from "hono";
import { connectorOf } from "../../connections/open.ts";
import { connectionsCreate } from "../../operations/connections/create.ts";
import { connectionsDelete } from "../../operations/connections/delete.ts";
import { connectionsGet } from "../../operations/connections/get.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { connectionsSetAutomatic } from "../../operations/connections/set-automatic.ts";
import { connectionsTest } from "../../operations/connections/test.ts";
import { connectionsUpdate } from "../../operations/connections/update.ts";
import { requirePermission } from "../../security/caller.ts";
import { Notice } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { call, type PageContext, type PageEnv, type PostedForm, postedForm } from "../page-context.ts";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { postedConfig } from "./config-form.tsx";
import { ConnectionList, ConnectionPage, NewConnection } from "./pages.tsx";

const section = "Connections";

function Tested({ title, account, warnings }: { title: string; account: string; warnings: string[] }) {
  return (
    <>
      <Notice tone="good" title={title}>
        It reaches <Text text={account} />.
      </Notice>
      {warnings.map((warning) => (
        <Notice tone="warn">
          <Text text={warning} />
        </Notice>
      ))}
    </>
  );
}

const connectorFor = (c: PageContext, id: string) => connectorOf(c.var.context.services, id);

async function showNew(c: PageContext, id: string, outcome?: Outcome, posted?: PostedForm) {
  requirePermission(c.var.context.caller, connectionsCreate.needs, connectionsCreate.id);
  const connector = connectorFor(c, id);
  return showPage(
    c,
    { title: `Connect ${connector.title}`, section, ...outcome },
    <NewConnection connector={connector} posted={posted} />,
  );
}

async function showConnection(c: PageContext, name: string, outcome?: Outcome, posted?: PostedForm) {
  const connection = await call(c, connectionsGet, { name });
  const page = (
    <ConnectionPage connection={connection} connector={connectorFor(c, connection.connector)} posted={posted} />
  );
  return showPage(c, { title: name, section, ...outcome }, page);
}

export const connectionRoutes = new Hono<PageEnv>()
  .get("/", async (c) =>
    showPage(c, { title: section, section }, <ConnectionList {...(await call(c, connectionsList))} />),
  )
  .get("/new/:connector", (c) => showNew(c, c.req.param("connector")))
  .post("/new/:connector", async (c) => {
    const [id, form] = [c.req.param("connector"), await postedForm(c)];
    return submit(
      c,
      (outcome) => showNew(c, id, outcome, form),
      async () => {
        const config = postedConfig(connectorFor(c, id), form, "create");
        const created = await call(c, connectionsCreate, { name: form.one("name"), connector: id, config });
        return showConnection(c, created.name, { notice: <Tested title="Connected." {...created} /> });
      },
    );
  })
  .get("/:name", (c) => showConnection(c, c.req.param("name")))
  .post("/:name", async (c) => {
    const [name, form] = [c.req.param("name"), await postedForm(c)];
    const again = (outcome: Outcome) =>
      showConnection(c, name, outcome, form.one("intent") === "update" ? form : undefined);
    return submit(c, again, () =>
      form.choose("intent", {
        test: async () =>
          again({ notice: <Tested title="The connection works." {...(await call(c, connectionsTest, { name }))} /> }),
        async update() {
          const { connector } = await call(c, connectionsGet, { name });
          const updated = await call(c, connectionsUpdate, {
            name,
            config: postedConfig(connectorFor(c, connector), form, "change"),
          });
          const title = updated.approvalsVoided
            ? "Saved. What was approved for the old account must be approved again."
            : "Saved.";
          return again({ notice: <Tested title={title} {...updated} /> });
        },
        async automatic() {
          await call(c, connectionsSetAutomatic, { name, actions: form.all("actions") });
          return `/connections/${name}?done=saved`;
        },
        async delete() {
          await call(c, connectionsDelete, { name });
          return "/connections?done=deleted";
        },
      }),
    );
  });
