// `npm run lint` uses this from the repository's root.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  // The tests run in Node.js, and send functions to the page.
  { files: [".ci/**"], languageOptions: { globals: globals.node } },
];
