/** @param {import("probot").Probot} app */
export default (app) => {
  app.on("issues.labeled", () => {});
};
