const { configs } = require("@eslint/js");

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "html", "write"];

module.exports = [
  configs.recommended,
  {
    rules: {
      // tsc knows the browser's names, and checks them.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "Use common/dom.js." })),
      ],
      "no-restricted-syntax": [
        "error",
        {
          selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier",
          message: "Join.cmake drops imports, so they can only name what is exported.",
        },
      ],
    },
  },
];
