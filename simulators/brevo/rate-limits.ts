const HOUR = 3_600_000;

/** The first row that matches a request is its class. All unlisted routes share the last one. */
const classes: [route: RegExp, requests: number, perMs: number][] = [
  [/^\w+ \/contacts/, 10, 1000],
  [/^POST \/events$/, 10, 1000],
  [/^POST \/orders\/status/, 5, 1000],
  [/^POST \/products/, 2, 1000],
  [/^POST \/smtp\/email$/, 1000, 1000],
  [/^\w+ \/smtp/, 300, HOUR],
  [/^/, 100, HOUR],
];

/** Counts requests in fixed windows, and gives the headers that Brevo would. */
export function createRateLimits(now: () => number) {
  const windows = new Map<RegExp, { endsAt: number; used: number }>();
  return (route: string): { allowed: boolean; headers: Record<string, string> } => {
    const [pattern, requests, perMs] = classes.find(([each]) => each.test(route)) as (typeof classes)[number];
    const open = windows.get(pattern);
    const window = open && open.endsAt > now() ? open : { endsAt: now() + perMs, used: 0 };
    windows.set(pattern, window);
    window.used++;
    return {
      allowed: window.used <= requests,
      headers: {
        "x-sib-ratelimit-limit": String(requests),
        "x-sib-ratelimit-remaining": String(Math.max(0, requests - window.used)),
        "x-sib-ratelimit-reset": String(Math.ceil((window.endsAt - now()) / 1000)),
      },
    };
  };
}
