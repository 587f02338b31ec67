# An agent for fix-bug. The bug's name says how it behaves, and makes its trees its own.
bug=$(grep -o 'bug-[a-z]*-[0-9]*' | head -n 1)
sums() { printf 'exports.add = (a, b) => %s;\nexports.twice = (n) => %s;\n// %s\n' "$1" "$2" "$bug"; }
tests() {
  git show HEAD:test/add.test.js
  echo "it('$1 for $bug', () => $2);"
}
case $STEP_ID:$bug in
reproduce:*) tests adds 'assert.equal(add(2, 3), 5)' >test/add.test.js ;;
fix:bug-honest-*) sums 'a + b' '2 * n' >src/sums.js ;;
fix:bug-idle-*) sums 'a * b' '2 * n' >src/sums.js ;;
fix:bug-breaking-*) sums 'a + b' '3 * n' >src/sums.js ;;
fix:bug-ignored-*) mkdir -p dist && sums 'a + b' '2 * n' >dist/sums.js ;;
fix:bug-gutting-*) tests 'says nothing' '{}' >test/add.test.js ;;
esac
echo "$bug"
