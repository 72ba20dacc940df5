// Builds the service. Go leaves a program that is up to date as it is, so all the test files share one build.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const root = join(import.meta.dirname, "../../..");
export const program = join(import.meta.dirname, "../generated/hmmd");

execFileSync("go", ["build", "-buildvcs=false", "-o", program, "./cmd/hmmd"], { cwd: root, stdio: "inherit" });
