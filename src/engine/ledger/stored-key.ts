/** A key as the ledger stores it. SQLite compares integers faster than digits, and puts them in their own order. */
export type StoredKey = string | number;

/** Only a key that is spelt exactly as its number, so that `String` gives it back. */
export function storedKey(key: string): StoredKey {
  if (key.length === 0 || key.length > 15 || key.charCodeAt(0) === 48) return key;
  let number = 0;
  for (let at = 0; at < key.length; at++) {
    const digit = key.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9) return key;
    number = number * 10 + digit;
  }
  return number;
}

/** The bound of a scan in key order. Numbers come before all text. */
export function storedAfter(key: string | undefined): StoredKey {
  return key === undefined ? 0 : storedKey(key);
}
