const PLACEHOLDER = /\{([^{}]*)\}/g;

export function placeholders(path: string): string[] {
  return [...path.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/**
 * Whether a value can stand in a path without changing which resource is meant. Encoding does not help a blank or a
 * dot segment: URLs resolve `%2e%2e` as they do `..`, and some proxies decode a slash before they resolve.
 */
export function fitsPath(value: string): boolean {
  return value.length <= 1000 && value.isWellFormed() && !/^[\s./\\]*$|(^|[/\\])\.\.?([/\\;]|$)/.test(value);
}

/** Every value must have passed `fitsPath`. */
export function fillPath(path: string, values: Record<string, unknown>): string {
  return path.replace(PLACEHOLDER, (_, name: string) => encodeURIComponent(String(values[name])));
}
