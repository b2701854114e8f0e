import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { expect, onTestFinished, test } from "vitest";
import { postgres } from "../../../src/connectors/postgres/connector.ts";
import { openTestConnection } from "../../support/client.ts";
import { pass, selection } from "./support.ts";

test("several clients can share the one session of the sample shop's PGlite", async () => {
  const db = await PGlite.create();
  await db.exec(`create table people (id int primary key, email text unique, at timestamptz);
    insert into people select i, i || '@example.test', now() from generate_series(1, 300) i`);
  const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: 0, maxConnections: 10 });
  await server.start();
  const config = { url: `postgres://postgres@${server.getServerConn()}/postgres`, queries: { few: "select 1 as id" } };
  const allOpened = [1, 2, 3].map(() => openTestConnection(postgres, config));
  onTestFinished(async () => {
    await Promise.all(allOpened.map((opened) => opened.close()));
    await server.stop();
    await db.close();
  });

  const read = async (opened) => {
    await opened.client.test();
    const { source } = await opened.stream("people");
    await source.check(selection());
    return pass(source, selection({ fields: ["email"] }), undefined, 70);
  };
  const passes = await Promise.all(allOpened.map(read));
  expect(passes.map(({ ids }) => new Set(ids).size)).toEqual([300, 300, 300]);

  await db.exec("update people set at = now() where id = 7");
  const { source } = await allOpened[0].stream("people");
  expect((await pass(source, selection(), passes[0].cursor)).ids).toEqual([7]);
});
