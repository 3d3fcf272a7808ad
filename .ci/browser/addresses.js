// Links to the explorer: old ones, and mistyped ones.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DATA, EVERY_CASE, FENCE, click, follow, text, visit } from "./visit.js";

test("an address that is wrong says so, and suggests what was meant", () =>
  visit("", async (page) => {
    const notice = async (hash) => {
      await follow(page, hash);
      return page.locator("#notice").textContent();
    };
    assert.equal(await notice(`${FENCE}?with=relaxed`), "");
    assert.match(await text(page, "#verdict"), /Too weak/);
    assert.match(await notice(`${FENCE}?with=Relaxd&step=2`), /no choice "Relaxd". Did you mean Relaxed\?/);
    await click(page, "#notice a");
    assert.match(await text(page, "#position"), /^2 of/);
    assert.equal(await notice("fast-ring/fill-release?with=Acquire"), 'This case has no choice "Acquire".');
    assert.equal(await notice("release"), 'There is no case "release".');
    assert.match(await notice("LOCK-ORDR"), /nearest are:Two threads lock/);
    assert.match(await notice(`${FENCE}&step=99`), /no step 99/);
    await page.click("#first");
    assert.ok(await page.locator("#notice").isHidden());
    assert.match(await notice(`${FENCE}?step=x`), /"x" is no step/);
    assert.match(await notice(`${FENCE}?with=SeqCst&step=1`), /no steps/);
    assert.match(await notice("event-count/regster-fence?with=Release&step=3"), /no case.*nearest are/);
    await click(page, "#notice a");
    assert.match(await text(page, "#stepper"), /With Release in register.*3 of \d+\s+Next/s);
  }));

test("a neutral address with one wrong letter suggests its case, and no case's name", EVERY_CASE, () =>
  visit("", async (page) => {
    const ids = await page.$$eval("#stops li a", (all) => all.map(({ hash }) => hash.slice(1).split("?")[0]));
    const secrets = DATA.cases.filter(({ kind }) => kind === "weakening").map(({ name }) => name);
    for (const [index, id] of ids.entries()) {
      // The cases take turns at the place of the mistake, and at its kind: a changed, a missing or an extra letter.
      const at = id.length - 1 - (index % 5);
      const typed = id.slice(0, at) + ["_", "", `${id[at]}_`][index % 3] + id.slice(at + 1);
      await follow(page, `${typed}?step=2`);
      assert.equal(await page.locator("#notice a").first().getAttribute("href"), `#${id}?step=2`, typed);
      const notice = await page.locator("#notice").innerHTML();
      assert.deepEqual(secrets.filter((name) => notice.includes(name)), [], typed);
    }
  }));

test("the links of release d1cbb16 open what they opened", () =>
  visit("", async (page) => {
    const opens = {
      "event-count/2fve?with=Relaxed&step=2": /With no fence in register.*2 of \d+\s+Next/s,
      "claims/8bdw?with=AcqRel": /Two fast claims.*Too weak/s,
      "cow-cell/publish-release": /Case 8 of 10.*A pointer is published/s,
      "mistake/lock-order?guess=C": /opposite orders.*Right/s,
      "progress/half-written-slot?with=2&step=1": /This is the second ring/,
    };
    for (const [hash, expected] of Object.entries(opens)) {
      await follow(page, hash);
      assert.ok(await page.locator("#notice").isHidden(), hash);
      assert.match(await text(page, "main:not([hidden])"), expected, hash);
    }
  }));
