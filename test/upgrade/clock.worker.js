// Runs inside workerd before the Worker's own code, and moves its clock by CLOCK_OFFSET milliseconds.
// Alarms and KV expiry stay on the real clock, so the times that are given to them are moved back.
import { env } from "cloudflare:workers";

const offset = env.CLOCK_OFFSET;
const realNow = Date.now;

Date.now = () => realNow() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, given, kind) => Reflect.construct(target, given.length > 0 ? given : [Date.now()], kind),
});

const kv = Object.getPrototypeOf(env.OAUTH_KV);
const { put } = kv;
kv.put = function (key, value, options) {
  const expiration = options?.expiration && Math.round(options.expiration - offset / 1000);
  return put.call(this, key, value, { ...options, expiration });
};

/** The class of an object whose alarms follow the moved clock. */
export const withMovedAlarms = (Base) =>
  class extends Base {
    constructor(context, bindings) {
      const { storage } = context;
      const { getAlarm, setAlarm } = Object.getPrototypeOf(storage);
      storage.setAlarm = (time) => setAlarm.call(storage, Number(time) - offset);
      storage.getAlarm = () => getAlarm.call(storage).then((time) => time && time + offset);
      super(context, bindings);
    }
  };
