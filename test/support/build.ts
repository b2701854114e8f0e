// Runs once before the end-to-end tests.
export { build as setup } from "../../scripts/build.ts";
