const token = (scope, name) => ({ kind: "token", id: `tok_${name}`, name, scope, connections: null });
const person = (role) => ({ kind: "person", id: `person_${role}`, name: `${role}@example.test`, role });

export const reader = token("read", "reader");
export const agent = token("write", "agent");
export const adminToken = token("admin", "operator");
export const viewer = person("viewer");
export const approver = person("approver");
export const owner = person("admin");
