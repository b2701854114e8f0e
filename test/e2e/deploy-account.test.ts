// The built command and the real wrangler, against a stand-in for Cloudflare's API.
import { execFileSync } from "node:child_process";
import { globSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { atTerminal, commandIn } from "../support/command.ts";
import { ACCOUNT, refuse, startCloudflare, TOKEN } from "../support/fake-cloudflare.ts";
import { temporaryDirectory } from "../support/local.ts";

// One deploy starts wrangler three times, and a test may deploy three times.
vi.setConfig({ testTimeout: 240_000 });

const keys = temporaryDirectory();
afterAll(() => rmSync(keys, { recursive: true }));

const authorities = ["first", "second", "third"].map((name) => {
  const request = `req -x509 -newkey ed25519 -nodes -subj /CN=${name} -keyout ${name}.key`;
  return execFileSync("openssl", request.split(" "), { cwd: keys, encoding: "utf8", stdio: "pipe" });
});

const PASSWORD = "hunter2/hunter2";
const NEON = "ep-shop.eu-central-1.aws.neon.tech";
const RDS = "shop.abc.eu-west-1.rds.amazonaws.com";
const urlOf = (host, password = PASSWORD) => `postgresql://reader:${encodeURIComponent(password)}@${host}/shop`;

async function openAccount(start = {}) {
  const servers = {
    [NEON]: { password: PASSWORD },
    [RDS]: { password: PASSWORD, authority: authorities[1] },
    "private.example.test": { password: PASSWORD, authority: authorities[0] },
    "closed.example.test": { firewall: true },
  };
  const cloudflare = await startCloudflare({ servers, ...start });
  const home = temporaryDirectory();
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, "bundle.pem"), authorities.join(""));
  const env = { CLOUDFLARE_API_BASE_URL: cloudflare.url, CLOUDFLARE_API_TOKEN: TOKEN, CLOUDFLARE_ACCOUNT_ID: ACCOUNT };
  const countersign = commandIn(home, env);
  return {
    cloudflare,
    home,
    env,
    deploy: (flags = "", url = "", more = {}) =>
      countersign(`deploy ${flags}`.trim(), { env: { URL: url, ...more }, stdin: `${url}\n` }),
    binding: (name, worker = "countersign") => cloudflare.workers[worker].bindings.find((each) => each.name === name),
  };
}

/** An account with an installation that was deployed earlier. */
function installed(bindings = [], more = {}) {
  const own = [
    { name: "DB", type: "d1", id: "db" },
    { name: "OAUTH_KV", type: "kv_namespace", namespace_id: "kv" },
    { name: "SEALING_KEY", type: "secret_text" },
    { name: "SETUP_KEY", type: "secret_text" },
  ];
  const databases = [{ uuid: "db", name: "countersign", jurisdiction: null }];
  return openAccount({ workers: { countersign: { bindings: [...own, ...bindings] } }, databases, ...more });
}

const fromDashboard = () => [
  [{ name: "SHOP", type: "hyperdrive", id: "theirs" }],
  {
    hyperdrives: [{ id: "theirs", name: "shop", origin: { host: NEON, port: 5432, database: "shop", user: "reader" } }],
  },
];

const succeeds = async (running) => {
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);
  return stdout;
};

describe("a database", () => {
  test("is bound uncached with the right authority of a bundle, stays through an upgrade, and takes a new password", async () => {
    const { cloudflare, deploy, binding, home } = await openAccount();
    const shown = await succeeds(deploy("--database SHOP=URL --ca bundle.pem", urlOf(RDS)));
    expect(shown).toContain(`countersign connections create shop postgres --config '{"hyperdrive": "SHOP"}'`);
    expect(cloudflare.certificates).toMatchObject([{ certificates: authorities[1] }]);
    const origin = { scheme: "postgres", host: RDS, port: 5432, database: "shop", user: "reader", password: PASSWORD };
    const mtls = { ca_certificate_id: cloudflare.certificates[0].id, sslmode: "verify-full" };
    expect(cloudflare.hyperdrives).toMatchObject([{ origin, mtls, caching: { disabled: true } }]);
    const bound = { name: "SHOP", type: "hyperdrive", id: cloudflare.hyperdrives[0].id };
    expect(binding("SHOP")).toEqual(bound);

    const files = globSync("**/*.*", { cwd: home, withFileTypes: true }).concat(
      globSync(".wrangler/**/*.*", { cwd: home, withFileTypes: true }),
    );
    const written = files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8"));
    expect([shown, ...written].join()).not.toContain("hunter2");

    await succeeds(deploy());
    expect(binding("SHOP")).toEqual(bound);

    cloudflare.servers[RDS].password = "another";
    await succeeds(deploy("--database SHOP", urlOf(RDS, "another")));
    expect(cloudflare.hyperdrives).toMatchObject([{ id: bound.id, origin: { password: "another" }, mtls }]);
  });

  const mtls = { ca_certificate_id: "former", mtls_certificate_id: "client", sslmode: "verify-full" };
  const underFormerAuthority = (more) =>
    installed([{ name: "SHOP", type: "hyperdrive", id: "ours" }], {
      certificates: [{ id: "former", certificates: authorities[0] }],
      hyperdrives: [
        {
          id: "ours",
          name: "countersign-SHOP",
          origin: { host: NEON, port: 5432, database: "shop", user: "reader" },
          mtls,
        },
      ],
      ...more,
    });

  test.each([
    ["refuses the update", undefined],
    ["accepts the update", authorities[0]],
  ])("says how to be rid of an authority that Cloudflare keeps when it %s", async (_, authority) => {
    const servers = { [NEON]: { password: PASSWORD, authority } };
    const { cloudflare, deploy } = await underFormerAuthority({ mergesMtls: true, servers });
    const { code, stderr } = await deploy("--database SHOP=URL --no-ca", urlOf(NEON));
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/kept the earlier.*under another name/s);
    expect(cloudflare.writes).toEqual([expect.stringMatching(/^PATCH .*hyperdrive/)]);
  });

  test("follows its host from a private authority to a public one, but only when told to", async () => {
    const { cloudflare, deploy, binding } = await underFormerAuthority();
    expect((await deploy("--database SHOP=URL", urlOf(NEON))).stderr).toContain("public one, add --no-ca");
    expect(cloudflare.hyperdrives[0].mtls).toEqual(mtls);
    await succeeds(deploy("--database SHOP=URL --no-ca", urlOf(NEON)));
    expect(cloudflare.hyperdrives[0].mtls).toEqual({ mtls_certificate_id: "client", sslmode: "require" });
    expect(binding("SHOP").id).toBe("ours");
  });

  test("is asked for at a terminal, which does not show the answer", async () => {
    const { cloudflare, home, env, binding } = await installed();
    const answers = { "URL: ": `${urlOf(NEON)}?sslmode=require&channel_binding=require` };
    const { code, screen } = await atTerminal(home, ["deploy", "--database", "SHOP"], answers, env);
    expect(code, screen).toBe(0);
    expect(screen).not.toContain("hunter2");
    expect(binding("SHOP").id).toBe(cloudflare.hyperdrives[0].id);
    expect(cloudflare.hyperdrives[0].mtls).toBeUndefined();
  });

  test("that was bound in the dashboard stays beside a new one, also under a configuration of the user's", async () => {
    const { cloudflare, deploy, binding, home } = await installed(...fromDashboard());
    const packaged = readFileSync(join(packageRoot, "wrangler.toml"), "utf8").replace(/\[limits\][^[]*/, "");
    writeFileSync(join(home, "own.toml"), `${packaged}\n[[hyperdrive]]\nbinding = "LISTED"\nid = "listed"\n`);
    await succeeds(deploy("--config own.toml --database OTHER=URL", urlOf(NEON)));
    expect(["SHOP", "LISTED", "OTHER"].map((name) => binding(name).id)).toEqual([
      "theirs",
      "listed",
      cloudflare.hyperdrives[1].id,
    ]);
    expect(cloudflare.workers.countersign.limits.cpu_ms).toBeGreaterThan(0);
    expect(readdirSync(home).filter((name) => name.endsWith(".json"))).toEqual([]);
  });

  test("is not swapped for another under the same name, since approved syncs would follow", async () => {
    const { cloudflare, deploy } = await installed(...fromDashboard());
    const { code, stderr } = await deploy("--database SHOP=URL", urlOf(NEON).replace(/shop$/, "staging"));
    expect([code, cloudflare.writes]).toEqual([6, []]);
    expect(stderr).toContain("`countersign connections update`");
  });

  test.each([
    ["an unknown host", urlOf("typo.example.test"), "", /Bad hostname.*\nCheck the host's name/],
    ["a firewall", urlOf("closed.example.test"), " --ca bundle.pem", /refused.*\n.*Cloudflare's addresses/],
    ["a wrong password", urlOf(RDS, "hunter2"), " --ca bundle.pem", /credentials.*\nCheck the user and the password/],
    ["a private authority", urlOf("private.example.test"), "", /\n.*private authority, add --ca FILE/],
    ["another authority", urlOf(NEON), " --ca bundle.pem", /\n.*from the authority in --ca/],
    ["Amazon RDS and no --ca", urlOf(RDS), "", /private authority of Amazon RDS.*\nDownload .*--ca FILE/],
    ["Supabase and no --ca", urlOf("db.abc.supabase.co"), "", /private authority of Supabase.*\nDownload .*--ca FILE/],
  ])("with %s says what to do, and leaves the account as it was", async (_, url, flags, advice) => {
    const { cloudflare, deploy } = await openAccount();
    const { code, stderr } = await deploy(`--database SHOP=URL${flags}`, url);
    expect(code).toBeGreaterThan(0);
    expect(stderr).toMatch(advice);
    expect(stderr).toContain("The Worker was not uploaded.\n");
    expect(stderr).not.toContain("hunter2");
    expect(cloudflare).toMatchObject({ databases: [], hyperdrives: [], certificates: [] });
  });

  test("whose URL is an argument is refused, without repeating it", async () => {
    const { cloudflare, deploy } = await openAccount();
    const { code, stderr } = await deploy(`--database ${urlOf(NEON)}`);
    expect([code, cloudflare.writes]).toEqual([2, []]);
    expect(stderr).toContain("never the URL");
    expect(stderr).not.toContain("hunter2");
  });

  test("is checked by a dry run that contacts nobody", async () => {
    const asked = [];
    const { deploy } = await openAccount({ intercept: ({ path }) => void asked.push(path) });
    const shown = await succeeds(deploy("--dry-run --jurisdiction eu --database SHOP=URL", urlOf(NEON)));
    expect(shown).toMatch(/env\.SHOP .*Hyperdrive/);
    expect(asked).toEqual([]);
  });

  test.each([
    ["its token lacks a permission", refuse(10000, "Authentication error", 403), '"Hyperdrive: Edit"'],
    ["the answer is lost", new Response("Bad gateway", { status: 502 }), "countersign-SHOP may have been created"],
  ])("is not bound if %s, and the error tells what is left", async (_, answer, advice) => {
    const intercept = ({ method, path }) => (method === "POST" && path.includes("hyperdrive") ? answer : undefined);
    const { cloudflare, deploy } = await openAccount({ intercept });
    const { stderr } = await deploy("--database SHOP=URL --ca bundle.pem", urlOf(RDS));
    expect(stderr).toContain(advice);
    expect(stderr).toContain(`The certificate ${cloudflare.certificates[0].name} was uploaded.`);
    expect(cloudflare.workers).toEqual({});
  });
});

test.each([
  ["an outage", new Response("Bad gateway", { status: 502 })],
  ["an error that is not known", refuse(10013, "Unknown error", 404)],
])("nothing is uploaded when %s hides the Worker's bindings", async (_, answer) => {
  const { cloudflare, deploy } = await installed([], { intercept: () => answer });
  expect((await deploy()).stderr).toContain("The Worker was not uploaded.");
  expect(cloudflare.writes).toEqual([]);
});

test("a Free account is refused in plain words, and once it is paid for the same command uses what was made", async () => {
  const others = Array.from({ length: 60 }, (_, id) => ({ id: `${id}`, title: `other-${id}` }));
  const { cloudflare, deploy, binding } = await openAccount({ plan: "free", namespaces: others });
  const again = () => deploy("--jurisdiction eu --database SHOP=URL --ca bundle.pem", urlOf(RDS));
  const { code, stderr } = await again();
  expect([code, cloudflare.workers]).toEqual([4, {}]);
  expect(stderr).toMatch(
    /Workers Free plan.*not uploaded.*countersign-SHOP was created.*\nChoose Workers Paid at https/,
  );

  cloudflare.plan = "paid";
  expect(await succeeds(again())).toContain("/setup?key=");
  const { databases, hyperdrives, certificates, namespaces } = cloudflare;
  expect([databases, hyperdrives, certificates, namespaces].map(({ length }) => length)).toEqual([1, 1, 1, 61]);
  expect(binding("OAUTH_KV").namespace_id).toBe(namespaces.at(-1).id);
});

describe("the jurisdiction", () => {
  test("of a new installation holds for its database and its objects, and an upgrade keeps it", async () => {
    const { cloudflare, deploy, binding } = await openAccount();
    await succeeds(deploy("--jurisdiction eu"));
    await succeeds(deploy());
    expect(cloudflare.databases).toMatchObject([{ jurisdiction: "eu", uuid: binding("DB").id }]);
    expect(binding("JURISDICTION").text).toBe("eu");
  });

  test("comes from the database when a deleted Worker is deployed again", async () => {
    const { deploy, binding } = await openAccount({
      databases: [{ uuid: "db", name: "countersign", jurisdiction: "eu" }],
    });
    await succeeds(deploy());
    expect([binding("DB").id, binding("JURISDICTION").text]).toEqual(["db", "eu"]);
  });

  test("cannot be chosen for an installation that exists", async () => {
    const { cloudflare, deploy } = await installed();
    const { code, stderr } = await deploy("--jurisdiction eu");
    expect([code, cloudflare.writes]).toEqual([6, []]);
    expect(stderr).toContain("Upgrade without --jurisdiction.");
  });
});
