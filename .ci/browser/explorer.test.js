// Uses the explorer as a reader would: `npm ci && npm test`. The tests of every case take their list from
// the page, so a new case needs nothing here. All share one browser.

import "./addresses.js";
import "./course.js";
import "./progress.js";
import "./report.js";
import "./stepper.js";
