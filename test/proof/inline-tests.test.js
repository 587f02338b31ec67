import assert from "node:assert/strict";
import { test } from "node:test";
import { withInlineTests } from "../../src/proof/inline-tests.ts";

const SOURCES = {
  "a.py": (code, example, prose) => `# Sums.
"""
>>> one()
${example}
"""
def short(): return ${code}
class Sum:
    """${prose}"""
    def one(
        self, n: int = ${code},
    ) -> int:  # Why.
        r'''
        >>> one()
        ${example}
        '''
        return """>>> ${code}"""
`,
  "a.rs": (code, example, prose) => `//! \`\`\`
//! ${example}
//! \`\`\`
/// ${prose}
pub struct Sum(u${code});
#[test]
fn early() { if true { assert_eq!("}", "${example}") } }
impl Sum {
    /// \`\`\`
    /// assert_eq!(one(), ${example});
    /// \`\`\`
    #[inline]
    pub fn one(n: u${code}) -> u8 { ${code} }
}
`,
};

for (const [path, source] of Object.entries(SOURCES))
  for (const ending of ["\n", "\r\n"])
    test(`${path} with ${JSON.stringify(ending)} takes the tests, and keeps its code and other prose`, () => {
      const text = (...parts) => source(...parts).replaceAll("\n", ending);
      assert.equal(
        withInlineTests(path, text(8, "new", "Mine"), text(16, "older", "Theirs")),
        text(8, "older", "Mine"),
      );
    });
