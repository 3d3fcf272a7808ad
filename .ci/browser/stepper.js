// Stepping through an execution.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { COURSE, DATA, EVERY_CASE, FENCE, HTML, RECORDINGS, SCREENS, click, follow, text, visit } from "./visit.js";

/** Each arrow as "KIND FROM>TO", where step 0 is a value from before the first step. */
const arrows = (page) =>
  page.$$eval("#arrows .arrow", (all) =>
    all.map(({ classList, dataset }) => `${classList[1]} ${dataset.from}>${dataset.to}`));

/** The number of the first step whose card matches. */
async function stepOf(page, hasText) {
  return Number(await page.locator(".card", { hasText }).first().getAttribute("data-step"));
}

/** Runs in the page. It presses Next until the end, and returns what it met and what was wrong. */
function walk(isInTheCourse) {
  const $ = (selector) => document.querySelector(selector);
  const box = (selector) => $(selector).getBoundingClientRect();
  const [said, faults, next] = [[], new Set(), JSON.stringify(box("#next"))];
  const expect = (isTrue, fault) => isTrue || faults.add(`${fault}, at ${$("#position").textContent}`);
  while ($("#next").ariaDisabled !== "true") {
    $("#panel").scrollTop = 1000;
    $("#next").click();
    said.push($("#narration").textContent);
    const [card, top, bottom] = [$("[aria-current=step] .card"), box(".titles").bottom, box("#scroller").bottom];
    const isHidden = (node) => node.getBoundingClientRect().top < top - 2;
    const fits = card && card.offsetHeight + 45 < bottom - top;
    expect(!card || card.getBoundingClientRect().bottom <= bottom + 1, "the step is below the screen");
    expect(!fits || !isHidden(card), "the step is above the screen");
    const writes = [...document.querySelectorAll("#arrows .arrow:not(.past)")].map(({ dataset }) => dataset.to);
    const isOffScreen = writes.some((to) => to !== "0" && isHidden($(`.card[data-step="${to}"]`)));
    expect(!isOffScreen || !$("#off-screen").hidden, "nothing points to a write that is off screen");
    const line = $("#source [aria-current]")?.getBoundingClientRect();
    expect(!line || (line.top >= box("#panel").top && line.bottom <= box("#panel").bottom), "the marked line is out of view");
    expect(box("#narration .headline").top + 15 <= box("#source").top, "the source hides the step's headline");
    for (const arrow of document.querySelectorAll("#arrows .arrow")) {
      const { x, width } = arrow.getBBox();
      const edge = parseFloat(getComputedStyle(arrow).strokeWidth) / 2;
      expect(x - edge >= 0 && x + width + edge <= $("#scroller").clientWidth, "an arrow is cut off");
    }
    expect(JSON.stringify(box("#next")) === next, "Next has moved");
    expect($("#panel").scrollTop === 0 && box("#panel").height >= 150, "the explanation is cut off");
    expect(Math.max(box("#panel").bottom, box("#next").bottom) <= innerHeight, "the page overflows");
    expect(!card || $("#source").textContent, "the step has no source, and doesn't say why");
    expect(!card || box("[aria-current=step] .number").height < 2.4 * parseFloat(getComputedStyle(card).fontSize) + 8, "its number wraps");
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  expect(scrollWidth === clientWidth && !$("#arrows [d*=NaN]"), "the lanes are broken");
  expect($("#narration .onwards a"), "no link leads on");
  // Some outcomes in the reference are longer than a phone's panel.
  expect(!isInTheCourse || box("#narration .onwards a").bottom <= box("#source").top, "the source hides that link");
  return { said, faults: [...faults], reads: document.querySelectorAll("#arrows .saw").length };
}

for (const on of Object.keys(SCREENS)) {
  // One screen gets every choice of every case, and the wide phones get every case. The others, and Firefox, get the
  // course and the longest executions.
  const isWanted = (entry, index, { steps }) => {
    if (index === 0 && (steps.length >= 17 || COURSE.includes(entry))) return true;
    return !EVERY_CASE.skip && (on === "a phone" || (index === 0 && on.includes("wide phone")));
  };
  test(`executions step to their end on ${on}`, () =>
    visit("", async (page) => {
      for (const entry of DATA.cases) {
        for (const [index, { ordering, recording }] of entry.runs.entries()) {
          if (!recording || !isWanted(entry, index, recording)) continue;
          const hash = `${entry.name}?with=${ordering ?? index + 1}&step=0`;
          await follow(page, hash);
          const { said, faults, reads } = await page.evaluate(walk, COURSE.includes(entry));
          assert.deepEqual(faults, [], hash);
          assert.equal(said.length, recording.steps.length + 1, hash);
          assert.equal(reads, recording.steps.filter((step) => step.saw).length, hash);
          assert.doesNotMatch(said.join(), /\[object |NaN|step undefined|undefined:|assertion/, hash);
          assert.ok(said.at(-1).includes(recording.conclusion.replaceAll("`", "")), hash);
        }
      }
    }, { on }));
}

test("an old read shows what it saw, what it missed, and the missing edge", () =>
  visit(`${FENCE}?with=Relaxed&step=1`, async (page) => {
    assert.match(await text(page, "#stepper-title"), /\w.*With no fence in register/s);
    const [write, removed, fence, read] = await Promise.all(
      ["waiters.fetch_add", "no fence", "fence(SeqCst)", "waiters.load"].map((s) => stepOf(page, s)));
    await page.getByRole("link", { name: `Step ${read}`, exact: true }).click();
    assert.match(await text(page, "#narration"), /Notifier.*Old value.*too weak.*breaks the promise/s);
    assert.match(await text(page, "#source [aria-current]"), /waiters\.load\(Relaxed\)/);
    assert.deepEqual((await arrows(page)).slice(-2), [`saw ${read}>0`, `missed ${read}>${write}`]);

    await page.click(`.card[data-step="${removed}"]`);
    assert.match(await text(page, "#position"), new RegExp(`^${removed} of`));
    await page.click("#last");
    assert.equal((await arrows(page)).at(-1), `edge ${removed}>${fence}`);
    assert.match(await text(page, "#panel"), /sleeps for ever.*What SeqCst adds.*real code is safe/s);
  }));

test("the keyboard alone reaches a step, and its link opens that step again", () =>
  visit(FENCE, async (page) => {
    const tabTo = async (wanted) => {
      for (let presses = 0; !(await text(page, ":focus")).startsWith(wanted); presses += 1) {
        assert.ok(presses < 10, `Tab doesn't reach ${wanted}`);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    };
    await tabTo("no fence");
    await page.waitForSelector(".verdict");
    await tabTo("Step through it");
    await page.waitForSelector("#next:focus");
    for (const key of ["End", "Home", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"]) {
      await page.keyboard.press(key);
    }
    assert.match(await page.evaluate(() => location.hash), /\?with=Relaxed&step=2$/);
    await page.reload();
    assert.match(await text(page, "#position"), /^2 of/);
    assert.equal(await page.locator(".card:visible").count(), 2);
  }));

/** Visits a copy of the page that `change` has made. */
async function visitChanged(context, change, hash, check) {
  const folder = mkdtempSync(join(tmpdir(), "explorer-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const file = pathToFileURL(join(folder, "explorer.html"));
  writeFileSync(file, change(HTML));
  await visit(hash, check, { file });
}

test("markup in source, names and prose stays text", (context) => {
  const markup = "<img src=x></script> 2 * 3 * 4";
  const fields = ["summary", "promise", "reason", "text", "file", "effect", "conclusion", "title", "word"];
  const data = JSON.stringify(DATA, (key, value) => {
    if (key === "lanes") return value.map((name) => name + markup);
    return fields.includes(key) ? value + markup : value;
  });
  const change = (html) => html.replace(RECORDINGS, () => data.replaceAll("<", "\\u003c"));
  return visitChanged(context, change, FENCE, async (page) => {
    const isText = async (part) => assert.ok((await text(page, part)).includes(markup), part);
    for (const part of ["#summary", "#subject", "#task"]) await isText(part);
    await follow(page, `${FENCE}?step=999`);
    for (const part of ["#stepper-title", "#lanes", "#narration"]) await isText(part);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("it works where storage is refused", (context) => {
  const refuse = "<script>Object.defineProperty(window, 'localStorage', { get() { throw new Error(); } })</script>";
  return visitChanged(context, (html) => html.replace("<body>", `<body>${refuse}`), FENCE, async (page) => {
    await click(page, "button[value=SeqCst]");
    await page.click("#theme");
    await click(page, ".home");
    assert.match(await text(page, "#reference"), /: 1 of/);
  });
});
