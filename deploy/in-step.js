// node in-step.js DIR [--omit=dev]: succeeds when DIR/node_modules holds all that DIR's lockfile pins for this machine.
// Written for Node 12, which Ubuntu 22.04 ships.
const fs = require("node:fs");
const path = require("node:path");

const [dir, omit] = process.argv.slice(2);
const packages = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).packages : {});
const pinned = packages(path.join(dir, "package-lock.json"));
const installed = packages(path.join(dir, "node_modules", ".package-lock.json"));

const allows = (list, ours) => !list || list.includes(ours);
const isForUs = (pin) => allows(pin.os, "linux") && allows(pin.cpu, process.arch) && allows(pin.libc, "glibc");
const isWanted = ([place, pin]) => place !== "" && isForUs(pin) && !(omit && pin.dev);
const isInstalled = ([place, pin]) =>
  place in installed && installed[place].integrity === pin.integrity && fs.existsSync(path.join(dir, place));

process.exitCode = Object.entries(pinned).filter(isWanted).every(isInstalled) ? 0 : 1;
