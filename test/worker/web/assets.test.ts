import { expect, test } from "vitest";
import { assets, pageScript, stylesheet } from "../../../src/web/assets.ts";

test("the stylesheet and the script are served as written, under an address that can be cached", async () => {
  const css = await assets.request(stylesheet.path);
  expect(css.headers.get("Cache-Control")).toContain("immutable");
  expect(await css.text()).toContain("color-scheme: light dark");
  expect(await (await assets.request(pageScript.path)).text()).toContain("addEventListener");
});
