// Run from the repository's root, by `npm run lint --prefix .ci`.

import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores([".ci/contract.d.ts"]),
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["service/internal/web/page/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["service/internal/web/page/**"], languageOptions: { globals: globals.node } },
  {
    // A generated client must be usable without overruling its types.
    files: ["**/*.{ts,mts}"],
    extends: [typescript.configs.strict],
    rules: { "@typescript-eslint/consistent-type-assertions": ["error", { assertionStyle: "never" }] },
  },
);
