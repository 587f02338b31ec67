import assert from "node:assert/strict";
import { test } from "node:test";
import { render, renderInputs, TemplateError } from "../../src/template/render.ts";

export function scopeWith(parts = {}) {
  return { inputs: {}, secret: () => "", tmp: () => "/scratch", readFile: (path) => `text of ${path}`, ...parts };
}

export function assertRefused(template, cause, scope = scopeWith()) {
  assert.throws(
    () => render(template, scope),
    (error) => error instanceof TemplateError && cause.test(error.message),
    `${template.slice(0, 200)} should fail with ${cause}`,
  );
}

/** One test for each promise. A row is a template and its result, or a pattern for its error. */
export function rendering(promises, scope = scopeWith()) {
  for (const [promise, rows] of Object.entries(promises)) {
    test(promise, () => {
      for (const [template, expected] of rows) {
        if (expected instanceof RegExp) assertRefused(template, expected, scope);
        else {
          const asCode = renderInputs({ template }, /template/, scope).inputs.template;
          assert.deepEqual([template, render(template, scope), asCode], [template, expected, expected]);
        }
      }
    });
  }
}

/** The same for rows of an expression and the text that it prints. */
export function printing(promises, scope) {
  const asTemplates = (rows) => rows.map(([expression, expected]) => [`{# text #}{{ ${expression} }}`, expected]);
  rendering(Object.fromEntries(Object.entries(promises).map(([name, rows]) => [name, asTemplates(rows)])), scope);
}
