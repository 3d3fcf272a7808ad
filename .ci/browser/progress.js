// The score of the course, and what is saved of it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { COURSE, DATA, FENCE, click, follow, plain, text, visit } from "./visit.js";

const rightAnswer = ({ site, lesson }) => site?.written ?? "ABC"[lesson.guesses.findIndex(({ isRight }) => isRight)];
const wrongAnswer = ({ site, lesson, runs }) =>
  (site ? runs[0].ordering : "ABC"[lesson.guesses.findIndex(({ isRight }) => !isRight)]);

const ONWARD = "a:text-matches('^(Next case|End of the course)$')";
const grades = (page) => page.locator(".result:not(:empty)").allInnerTexts();

/** Follows the course from its start by its links alone, and checks the score at its end. */
async function takeTheCourse(page, done, atEachCase) {
  await click(page, "#course .onwards a");
  for (const [index, entry] of COURSE.entries()) {
    assert.equal(await text(page, "#summary"), plain(entry.summary));
    assert.match(await text(page, "#standing"), new RegExp(`^Case ${index + 1} of ${COURSE.length} .*right answer`));
    await atEachCase(entry);
    await click(page, `main:not([hidden]) ${ONWARD}`);
  }
  assert.equal(await text(page, "#course h2"), `The course: ${done} of ${COURSE.length} done`);
  const { y, height } = await page.locator("#course h2").boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, "the score is off the screen");
  assert.equal((await text(page, "#course")).includes("finished the course"), done === COURSE.length);
}

for (const on of ["a phone", "a wide phone on its side"]) {
  test(`right answers alone finish the course on ${on}, and that is remembered`, () =>
    visit("", async (page) => {
      await takeTheCourse(page, COURSE.length, async (entry) => {
        await click(page, `button[value=${rightAnswer(entry)}]`);
        assert.match(await text(page, "#standing"), /✓ done/);
      });
      await page.reload();
      assert.match(await text(page, "#reference"), new RegExp(`${COURSE.length} of ${DATA.cases.length} done`));
      assert.equal(await page.locator("#stops .done").count(), COURSE.length);
      await follow(page, `${COURSE[5].name}?step=1`);
      assert.match(await text(page, "#stepper-title"), new RegExp(`6 of ${COURSE.length} · ✓ done`));
    }, { on }));
}

test("wrong answers finish no case, even with each one stepped to its outcome", () =>
  visit("", async (page) => {
    await takeTheCourse(page, 0, async (entry) => {
      await click(page, `button[value=${wrongAnswer(entry)}]`);
      await click(page, "#verdict a");
      await page.click("#last");
      assert.match(await text(page, "#narration .onwards"), /Answer the question/);
    });
    assert.equal(await text(page, "#course .onwards a"), "Go on with case 1");
    await click(page, "#course ul:last-child li:last-child a");
    await page.goBack();
    assert.match(await text(page, "#course :focus"), new RegExp(COURSE.at(-1).summary));
  }));

test("somebody's link saves nothing, until the reader presses the answer", () =>
  visit("", async (page) => {
    for (const entry of COURSE) {
      await follow(page, `${entry.name}?step=99`);
      await follow(page, `${entry.name}?${entry.site ? "with" : "guess"}=${rightAnswer(entry)}`);
      assert.match(await text(page, "#verdict"), /^✓ Right/);
      assert.match(await text(page, "#standing"), /Not done/);
      assert.deepEqual(await grades(page), []);
    }
    await page.click("[aria-pressed=true]");
    assert.match(await text(page, "#standing"), /✓ done/);
    await click(page, ".home");
    assert.match(await text(page, "#course h2"), /: 1 of/);
  }));

test("a case keeps its grades until a reset, which keeps the theme", () =>
  visit(FENCE, async (page) => {
    const theme = () => page.evaluate(() => document.documentElement.style.colorScheme);
    await page.click("#theme");
    const chosen = await theme();
    for (const choice of ["SeqCst", "Release"]) await click(page, `button[value=${choice}]`);
    await click(page, ".home");
    page.once("dialog", (dialog) => dialog.dismiss());
    await page.click("#reset");
    await page.reload();
    await follow(page, FENCE);
    assert.deepEqual(await grades(page), ["✗ Too weak", "✓ Right"]);
    assert.match(await text(page, "#standing"), /✓ done/);

    await click(page, ".home");
    page.once("dialog", (dialog) => dialog.accept());
    await page.click("#reset");
    assert.match(await text(page, "#course"), /: 0 of.*Start/s);
    await page.reload();
    await follow(page, FENCE);
    assert.deepEqual([await grades(page), await theme()], [[], chosen]);
  }));

test("a second tab follows the first one's progress", () =>
  visit("", async (page) => {
    const [other] = await Promise.all([page.waitForEvent("popup"), page.evaluate((hash) => void open(hash), `#${FENCE}`)]);
    await other.click("button[value=SeqCst]");
    await page.waitForSelector("#course h2:text('1 of')");
    await other.close();
  }));

test("the list of done cases that release d1cbb16 saved still counts", () =>
  visit("", async (page) => {
    await page.evaluate(() => localStorage.setItem("explorer-done", '["mistake/lock-order","claims/fast-lock"]'));
    await page.reload();
    await click(page, "#course .onwards a");
    await click(page, `button[value=${rightAnswer(COURSE[1])}]`);
    await click(page, ".home");
    assert.match(await text(page, "#course h2"), /: 3 of/);
  }));
