// The page that `loom-explain --html` writes. It needs a debug build of that program.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { click, follow, text, visit } from "./visit.js";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Runs the program on one of the crates of its own tests, and returns the page. */
function report(context, crate, ...flags) {
  const folder = mkdtempSync(join(tmpdir(), "report-"));
  context.after(() => rmSync(folder, { recursive: true }));
  cpSync(inRepository(`tests/loom_explain/crates/${crate}.rs`), join(folder, "src/lib.rs"));
  const manifest = '[package]\nname = "example"\nedition = "2024"\n[dependencies]\nloom = "0.7"\n';
  writeFileSync(join(folder, "Cargo.toml"), manifest);
  const env = { ...process.env, CARGO_TARGET_DIR: inRepository("target/tmp") };
  const program = inRepository("target/debug/loom-explain");
  const { status, stderr, error } = spawnSync(program, ["--html", "page.html", ...flags], { cwd: folder, env });
  assert.equal(status, 1, `${error ?? stderr}`);
  return pathToFileURL(join(folder, "page.html"));
}

const change = async (page) => (await page.locator("del:visible, ins:visible").allInnerTexts()).join(">");

test("a failure opens at the step that matters, with its cause and its cure", (context) =>
  visit("", async (page) => {
    await click(page, "li a:has-text('order_load')");
    assert.match(await text(page, "#narration"), /Data race.*goes wrong/s);
    assert.match(await text(page, "#extra"), /passes with this change:\s+src\/lib.rs:\d+:\d+: Relaxed to Acquire/);
    await page.click(".card:has-text('no order')");
    assert.match(await text(page, "#narration"), /No order. Step 4 read step 3, but this load is Relaxed/);

    await click(page, ".home");
    await click(page, "li a:has-text('use_after_free')");
    assert.match(await text(page, "#narration"), /Use after free. Step 5 has freed/);
    await page.click("#back");
    assert.match(await text(page, "#source [aria-current]"), /drop\(node\)/);
  }, { file: report(context, "causes", "--", "--", "order_load", "use_after_free") }));

test("an audit strikes the changed ordering out", (context) =>
  visit("caught/1", async (page) => {
    assert.match(await text(page, "#narration"), /Data race/);
    assert.equal(await change(page), "Release>Relaxed");
    await page.click("#last");
    assert.equal(await change(page), "Release>Relaxed");

    await follow(page, "survived/1");
    assert.equal(await change(page), "Release>Relaxed");
    assert.match(await text(page, "#details [aria-current]"), /store\(1, ReleaseRelaxed\);/);

    await click(page, ".home");
    await click(page, "li a:has-text('pass with Release, and fail with Relaxed')");
    assert.match(await text(page, "#narration"), /Data race/);
    assert.equal(await change(page), "SeqCst>Relaxed");
  }, { file: report(context, "shared_places", "--audit") }));
