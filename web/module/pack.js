// Puts the built worker and the licences beside the module while `npm pack` runs.

import { copyFileSync, existsSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { argv, exit } from "node:process";

const FILES = ["target/page/candor-worker.js", "target/page/candor-worker_bg.wasm", "LICENSE-APACHE", "LICENSE-MIT"];

for (const file of FILES) {
  if (argv[2] === "remove") {
    rmSync(basename(file));
  } else if (existsSync(`../../${file}`)) {
    copyFileSync(`../../${file}`, basename(file));
  } else {
    console.error(`${file} is missing. Run \`cargo xtask page\` first.`);
    exit(1);
  }
}
