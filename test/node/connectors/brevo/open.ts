import { createBrevoSimulator } from "../../../../simulators/brevo/index.ts";
import { brevo } from "../../../../src/connectors/brevo/index.ts";
import { openTestLink, testClock } from "../../../support/client.ts";

export const baseUrl = "http://127.0.0.1:1/v3";

export const person = (n) => `person${n}@example.test`;
export const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

export function recordOf(values, rest = {}) {
  return { match: values.email ?? values.id, values, json: JSON.stringify(values), known: false, ...rest };
}

/** A simulator and a client of it, on one test clock. `around` stands between the two. */
export function openBrevo({ around = (request, next) => next(request), apiKey } = {}) {
  const clock = testClock();
  const sim = createBrevoSimulator({ now: clock.now });
  const config = { apiKey: apiKey ?? sim.apiKey, baseUrl };
  const link = openTestLink(brevo, config, (request) => around(request, sim.fetch), { clock });
  const routes = () => sim.requests.map(({ method, path }) => `${method} ${path}`);

  async function destination(stream = "contacts", options = {}, fields = []) {
    const found = (await link.stream(stream)).destination;
    const target = { matchOn: found.matchOn[0], options, fields, syncCreatedAt: clock.now() };
    const write = (records) => found.write(target, records);
    const settle = async (ticket, records) =>
      (await found.settle(target, [{ ticket, matches: records.map(({ match }) => match) }]))[0];

    /** Follows a write to its outcomes, as the engine does. */
    async function deliver(records) {
      const written = await write(records);
      if (Array.isArray(written)) return written;
      let outcomes = null;
      for (let wait = 1000; !outcomes; wait = Math.min(wait * 2, 60_000)) {
        await clock.sleep(wait);
        outcomes = await settle(written.ticket, records);
      }
      const again = records.filter((_, index) => outcomes[index].again).map((each) => ({ ...each, again: true }));
      const second = again.length > 0 ? await write(again) : [];
      return outcomes.map((outcome) => (outcome.again ? second.shift() : outcome));
    }
    return {
      write,
      settle,
      deliver,
      settleAll: (jobs) => found.settle(target, jobs),
      check: () => found.check(target),
      lookup: (matches, most = 100) => found.lookup(target, matches, most),
      remove: (matches) => found.remove(target, matches),
    };
  }

  /** An action with its input parsed, as a proposal holds it. */
  function action(name, given) {
    const found = link.client.actions[name];
    const input = found.input.parse(given);
    return {
      check: () => Promise.all([found.check?.(input), found.pin?.(input)]),
      preview: () => found.preview(input),
      hazards: () => found.hazards?.(input) ?? [],
      summary: () => found.summary(input),
      run: (idempotencyKey = crypto.randomUUID()) => found.run(input, { idempotencyKey }),
    };
  }

  const read = async (stream, request) => (await link.stream(stream)).read({ where: [], limit: 25, ...request });
  return { sim, clock, link, routes, destination, action, read };
}
