// The reply of GET /families, which the page imports as a JSON module.
declare module "*/families" {
  const reply: import("./types.js").FamilyList;
  export default reply;
}
