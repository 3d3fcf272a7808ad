// Uses docs/explorer.html in headless Chromium, as a reader would: `npm ci && npm test`.
// The tests of every case take their list from the page, so a new case needs nothing here.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const PAGE = new URL("../../docs/explorer.html", import.meta.url);
const HTML = readFileSync(PAGE, "utf8");
const RECORDINGS = HTML.match(/id="recordings">(.*?)<\/script>/s)[1];
const DATA = JSON.parse(RECORDINGS);

const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
const PROJECTOR = { viewport: { width: 1280, height: 720 }, colorScheme: "light" };
const FENCE = "event-count/register-fence";

let browser;

before(async () => {
  browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    // Chromium refuses to start its sandbox as root.
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
});

after(() => browser?.close());

/** Runs `check` on a new page. Any console message or request for another file is a failure. */
async function visit(hash, check, screen = PROJECTOR, file = PAGE) {
  const page = await browser.newPage(screen);
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("request", (sent) => sent.url().startsWith(file.href) || problems.push(sent.url()));
  try {
    await page.goto(`${file.href}#${hash}`);
    await check(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

const text = (page, selector) => page.locator(selector).innerText();

/** Without the marks that the page turns into code and emphasis. */
const plain = (words) => words.replaceAll(/[`*]/g, "");

/** Each arrow as "KIND FROM>TO", where step 0 is a value from before the first step. */
const arrows = (page) =>
  page.$$eval("#arrows .arrow", (all) =>
    all.map(({ classList, dataset }) => `${classList[1]} ${dataset.from}>${dataset.to}`));

/** The number of the first step whose card matches. */
async function stepOf(page, hasText) {
  return Number(await page.locator(".card", { hasText }).first().getAttribute("data-step"));
}

/** Runs in the page. It follows `hash`, presses Next until the end, and returns what it met. */
async function walk(hash) {
  await new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    location.hash = hash;
  });
  const $ = (selector) => document.querySelector(selector);
  const count = (selector) => document.querySelectorAll(selector).length;
  const said = [$("#predict").innerText];
  let presses = 0;
  for (; $("#next").checkVisibility() && $("#next").ariaDisabled !== "true"; presses += 1) {
    $("#next").click();
    said.push($("#narration").textContent);
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  return {
    presses,
    said,
    verdict: $("#verdict").innerText,
    reads: presses && count("#arrows .saw"),
    brokenArrows: count("#arrows [d*=NaN]"),
    overflow: scrollWidth - clientWidth,
  };
}

for (const [name, screen] of Object.entries({ phone: PHONE, projector: PROJECTOR })) {
  test(`every choice of every case opens and steps to its end on a ${name}`, () =>
    visit("", async (page) => {
      for (const lesson of DATA.cases) {
        const runs = lesson.runs.length > 0 ? lesson.runs : [{}];
        for (const [index, { ordering, recording }] of runs.entries()) {
          const hash = `${lesson.name}?with=${ordering ?? index + 1}`;
          const met = await page.evaluate(walk, hash);
          const steps = recording?.steps ?? [];
          assert.equal(met.presses, recording ? steps.length + 1 : 0, hash);
          assert.equal(met.reads, steps.filter((step) => step.saw).length, hash);
          assert.deepEqual([met.brokenArrows, met.overflow], [0, 0], hash);
          assert.doesNotMatch(met.said.join(), /\[object |NaN|step undefined|undefined:/, hash);
          if (ordering) assert.match(met.verdict, recording ? /model fails/ : /no execution failed/, hash);
          if (recording) assert.ok(plain(met.said.at(-1)).includes(plain(recording.conclusion)), hash);
        }
      }
    }, screen));
}

test("the list has every case once, under the stops of the tour", () =>
  visit("", async (page) => {
    const links = await page.$$eval("#stops a", (all) => all.map((link) => link.hash.slice(1)));
    assert.deepEqual(links, DATA.cases.map((lesson) => lesson.name));
    const stop = page.locator("#stops section", { has: page.locator(`[href="#${FENCE}"]`) });
    assert.match(await stop.locator("h2").innerText(), /^\d+\. EventCount$/);
  }));

test("the answer is hidden until the reader has chosen", () =>
  visit(FENCE, async (page) => {
    assert.equal(await text(page, "#subject [aria-current]"), "fence(?);");
    assert.doesNotMatch(await text(page, "#subject"), /Ordering:/);
    assert.equal(await text(page, "#verdict"), "");
    assert.equal(await page.isVisible("#stepper"), false);

    await page.click("button[value=SeqCst]");
    assert.match(await text(page, ".verdict.passes"), /with (no|up to \d) preemption.*what ships/s);
    assert.equal(await page.isVisible("#stepper"), false);

    await page.click("button[value=Relaxed]");
    assert.match(await text(page, "#verdict .fails"), /With no fence, the model fails/);
    assert.equal(await text(page, "#position"), `0 of ${await page.locator(".card").count()}`);
  }));

test("an old read shows what it saw, what it missed, and the missing edge", () =>
  visit(`${FENCE}?step=1`, async (page) => {
    const [write, removed, fence, read] = await Promise.all(
      ["waiters.fetch_add", "no fence", "fence(SeqCst)", "waiters.load"].map((s) => stepOf(page, s)));
    await page.getByRole("link", { name: `Step ${read}`, exact: true }).click();
    await page.waitForSelector("#narration .fault");
    assert.match(await text(page, "#narration"), /Notifier.*Old value.*breaks the promise/s);
    assert.match(await text(page, "#source [aria-current]"), /waiters\.load\(Relaxed\)/);
    assert.deepEqual((await arrows(page)).slice(-2), [`saw ${read}>0`, `missed ${read}>${write}`]);

    await page.click("#last");
    assert.equal((await arrows(page)).at(-1), `edge ${removed}>${fence}`);
    assert.match(await text(page, "#narration"), /sleeps for ever.*What SeqCst adds.*real code is safe/s);
  }));

test("the keyboard alone reaches a step, and its link opens that step again", () =>
  visit(FENCE, async (page) => {
    const focused = () => page.evaluate(() => document.activeElement.value);
    for (let presses = 0; (await focused()) !== "Relaxed"; presses += 1) {
      assert.ok(presses < 10, "Tab doesn't reach the first choice");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    await page.waitForSelector("#stepper");
    for (const key of ["End", "Home", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"]) {
      await page.keyboard.press(key);
    }
    assert.equal(new URL(page.url()).hash, `#${FENCE}?with=Relaxed&step=2`);
    await page.reload();
    assert.match(await text(page, "#position"), /^2 of/);
    assert.equal(await page.locator(".card:visible").count(), 2);
  }));

test("on a phone, the current step is never behind the panel", () =>
  visit("mistake/lock-order", async (page) => {
    const steps = await page.locator(".card").count();
    for (let step = 1; step <= steps; step += 1) {
      await page.keyboard.press("ArrowRight");
      const card = await page.locator("[aria-current=step] .card").boundingBox();
      const panel = await page.locator("#panel").boundingBox();
      assert.ok(card.y >= 0 && card.y + card.height <= panel.y, `step ${step}`);
      assert.ok(panel.y + panel.height <= PHONE.viewport.height + 1, `step ${step}`);
    }
  }, PHONE));

test("the lesson on lock order ends with both threads asleep", () =>
  visit("mistake/lock-order?step=999", async (page) => {
    assert.match(await text(page, "#subject"), /fn locking_out_of_order/);
    const asleep = page.locator(".card", { hasText: "never woken" });
    assert.deepEqual(await asleep.evaluateAll((all) => all.map((c) => c.dataset.lane).sort()), ["0", "1"]);
    assert.match(await text(page, "#narration"), /sleep for ever.*The cure/s);
  }));

test("a half-written slot stops one ring and not the other", () =>
  visit("progress/half-written-slot?step=999", async (page) => {
    assert.match(await text(page, "#narration .headline"), /✗ The second thread spins/);
    await page.click("button[value='2']");
    await page.waitForSelector("button[value='2'][aria-pressed=true]");
    await page.click("#last");
    assert.match(await text(page, "#narration .headline"), /✓ The second thread finishes/);
  }));

test("a link to a group opens its first case, and a wrong link says so", async () => {
  await visit("event-count/", async (page) => assert.match(await page.title(), /^event-count\//));
  await visit("no/such-case", async (page) => assert.match(await text(page, "#unknown"), /no\/such-case/));
  await visit(`${FENCE}?with=Nothing&step=x`, async (page) => assert.equal(await text(page, "#verdict"), ""));
});

test("markup in source, names and prose stays text", async (context) => {
  const markup = "<img src=x></script>";
  const fields = ["summary", "promise", "reason", "text", "file", "effect", "conclusion", "title", "word"];
  const data = JSON.stringify(DATA, (key, value) => {
    if (key === "lanes") return value.map((name) => name + markup);
    return fields.includes(key) ? value + markup : value;
  });
  const folder = mkdtempSync(join(tmpdir(), "explorer-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const file = pathToFileURL(join(folder, "explorer.html"));
  writeFileSync(file, HTML.replace(RECORDINGS, () => data.replaceAll("<", "\\u003c")));
  await visit(`${FENCE}?step=999`, async (page) => {
    for (const part of ["#summary", "#subject", "#task", "#lanes", "#narration"]) {
      assert.ok((await text(page, part)).includes(markup), part);
    }
    assert.equal(await page.locator("img").count(), 0);
  }, PROJECTOR, file);
});
