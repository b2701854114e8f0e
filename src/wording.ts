/** "1,200" */
export const number = (count: number) => count.toLocaleString("en-US");

/** "1 order", "1,200 orders" */
export const plural = (count: number, one: string, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
