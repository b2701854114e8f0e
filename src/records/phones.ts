/** The names of fields in which a number with no plus sign is still a phone number. */
export const PHONE_FIELD = /phone|mobile|whatsapp|landline|(^|[_.])(sms|tel)($|_)/i;

/**
 * A phone number with its country code as E.164, however it is spaced. In a field for phone numbers, the plus sign
 * may be missing or spelled 00.
 */
export function internationalPhone(text: string, inPhoneField = false): string | undefined {
  if (text.length > 40 || !/^[+(\d][+\d\s().-]+$/.test(text)) return undefined;
  const [, prefix, digits] = /^(\+|00)?([1-9]\d{6,14})$/.exec(text.replace(/\(0\)|[\s().-]/g, "")) ?? [];
  return digits && (prefix === "+" || inPhoneField) ? `+${digits}` : undefined;
}
