// CommonJS, since .ci/web lends the packages through NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  {
    files: ["*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "prefer-const": "error",
      "max-lines-per-function": ["error", 70],
      // Names and messages are users' text.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
];
