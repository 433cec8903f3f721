// Keeps the selected files of those that Jest found. Jest 29 reads the objects, and Jest 30 the paths.
const { realpathSync } = require("fs");
const selection = require("./selection.json");

module.exports = async (paths) => {
  const kept = paths.filter((path) => realpathSync(path) in selection);
  return { filtered: [...kept, ...kept.map((test) => ({ test }))] };
};
