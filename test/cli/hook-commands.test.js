import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { actsAsPerson } from "../../src/clients/hook/acts-as-person.ts";
import { dist } from "../support/server.js";

const place = { cwd: dirname(dist("cli.js")), home: dist("..") };

const RUNS = [
  ...["approve r s", "trust --all", "resume --all", "budget r", "retry r", "answer r yes", "token"].map(
    (args) => `stepgate ${args}`,
  ),
  `curl -H 'Content-Type: application/json' -d '{"step_id": "plan"}' http://127.0.0.1:7777/api/runs/run_4f7k2m9x1c/approve`,
  'R=run_4f7k2m9x1c; curl -X POST "$URL/api/runs/$R/waive"',
  `curl localhost:7777/api/land -d @- <<EOF\n{"seen": [{"run_id": "run_4f7k2m9x1c"}]}\nEOF`,
  `node -e "fetch('http://localhost:7777/api/runs/run_4f7k2m9x1c/approve', { method: 'POST' })"`,
  "stepgate run steps.yaml",
  "stepgate cancel r",
  "stepgate prune --older-than 0s",
  "stepgate import - < runs.jsonl",
  "stepgate memory import notes.jsonl",
  "stepgate init --client claude --remove",
  "pnpm -w stepgate approve r s",
  "echo 'stepgate approve r s' | (sh)",
  "echo `ls`\nstepgate approve r s",
  "stepgate approve r s --comment --help",
  "stepgate approve r s 2>&1 | tail -1",
  "stepgate >log 2>&1 approve r s",
  "stepgate \\\n  approve r s",
  "'stepgate' \"approve\" r s",
  "A=1 npx -y stepgate@0.1.0 trust x",
  "npm exec stepgate -- trust x",
  "cd sub && ./node_modules/.bin/stepgate waive r s",
  "git status; stepgate delete r",
  "echo it\\'s done # isn't it\nstepgate delete r",
  "(stepgate delete r)",
  "for r in a b; do stepgate delete $r; done",
  "stepgate runs | xargs -n1 stepgate delete",
  "sudo -u me timeout 5 stepgate approve r s",
  'echo "$(stepgate approve r s)"',
  'git commit -m "see `stepgate approve r s`"',
  "cat <(stepgate token)",
  "$(which stepgate) approve r s",
  "env A=1 bash -lc 'cd x && stepgate approve r s'",
  'eval "stepgate approve r s"',
  "echo 'stepgate approve r s' | sh",
  "bash <<'EOF'\nstepgate approve r s\nEOF",
  "cat <<EOF\nit's $(stepgate token)\nEOF",
  "cat <<-EOF\n\tit's text\n\tEOF\nstepgate token",
  "node cli.js approve r s",
  "node ~/dist/cli.js approve r s",
  "node node_modules/stepgate/dist/cli.js approve r s",
  '& "C:\\Program Files\\nodejs\\stepgate.cmd" approve r s',
  "node C:\\tools\\stepgate\\dist\\cli.js approve r s",
  "pwsh -NoProfile -Command 'stepgate approve r s'",
  "npm exec -c 'stepgate approve r s'",
  "bash -ce -- 'stepgate approve r s'",
  "bash -euo pipefail <<EOF\nstepgate approve r s\nEOF",
  "bash -s one <<EOF\nstepgate approve r s\nEOF",
  "cat <<EOF |\nstepgate approve r s\nEOF\n  sudo sh",
  "printf 'cd x\\nstepgate approve r s\\n' | tee log | bash",
  "ssh host <<EOF\nstepgate approve r s\nEOF",
  "timeout 5 watch 'stepgate approve r s'",
  "sudo -u git stepgate approve r s",
  "EDITOR=/bin/cat stepgate approve r s",
  "git bisect run stepgate approve r s",
  "kubectl -n ci exec pod -- stepgate approve r s",
  'echo $((1<<2)) "$((1 << 3))"; (( x = 1 << 2 ))\nstepgate approve r s',
  "cat <<END-OF\n$(stepgate token)\nEND-OF",
  'SG="npx stepgate"; $SG approve r s',
  'export CLI=$HOME/dist/cli.js\nnode "$CLI" approve r s',
  "cd .. && node dist/cli.js approve r s",
];

const MENTIONS = [
  "curl localhost:7777/api/runs/run_4f7k2m9x1c",
  "curl -X POST localhost:3000/api/runs/7/cancel localhost:3000/api/resume",
  "echo http://127.0.0.1:7777/api/runs/run_4f7k2m9x1c/approve",
  'git commit -m "explain stepgate approve here"',
  "git commit -m 'one; stepgate approve r s && `stepgate token`'",
  'git commit -m "say \\"; stepgate approve\\" and \\`stepgate token\\`"',
  "git commit -m \"$(cat <<'EOF'\nDon't (ever) run\nstepgate approve r s\nor `stepgate token`\nEOF\n)\"",
  "cat > notes.md <<EOF\nstepgate approve r s\nEOF\nbash build.sh",
  "echo Now run stepgate approve r s",
  "if true; then echo run stepgate approve r s; fi",
  "grep -rn stepgate token docs",
  'sed -i "s/x/stepgate approve /" README.md',
  "bash notify.sh 'stepgate approve r s'",
  "sh -c 'echo \"stepgate approve r s\"'",
  "ls # stepgate approve r s",
  "stepgate show r",
  "stepgate approve --help",
  "stepgate runs 'stepgate approve failed'",
  "stepgate put-back list.json",
  "stepgate memory search import",
  "pnpm --filter stepgate run build",
  "CI=1 npm --prefix ../stepgate run test",
  "npm --prefix=../stepgate run test",
  "yarn workspace stepgate demo",
  "docker compose -p stepgate run --rm db",
  "stepgate memory delete x",
  "cd stepgate\ndelete x",
  "node other/cli.js delete x",
  "not-stepgate approve r s",
  "cat > README.md <<'EOF'\nstepgate trust --all\nEOF\nnpx --version; bash < build.sh",
  "cat > README.md <<'EOF'\nstepgate trust --all\nEOF\nbash <<'EOF'\nmake\nEOF",
  "cat install.sh | sh; echo 'stepgate trust --all'",
  "echo 'stepgate trust --all' || sh",
  "echo 'stepgate trust --all' | bash notify.sh",
  "find docs | xargs /usr/bin/grep -n stepgate token",
  "watch -n1 grep 'stepgate approve' log",
  "timeout 5 git -C ../stepgate restore .",
  "kubectl -n stepgate delete pod x",
  "npm install -D stepgate retry",
  'NOTE="stepgate approve r s"; git commit -m "$NOTE"; node notify.js "$NOTE"',
  "stepgate trust starter --help",
  `${"eval ".repeat(100)}stepgate show r`,
];

test("a person's command is found however the shell comes to run it", () => {
  assert.deepEqual(
    RUNS.filter((script) => !actsAsPerson(script, place)),
    [],
  );
});

test("a mention of one is not, nor is any other command", () => {
  assert.deepEqual(
    MENTIONS.filter((script) => actsAsPerson(script, place)),
    [],
  );
});

test("nothing that follows a person's command hides it, however ill-formed", () => {
  const pieces = fc.constantFrom(..."'\"`()<>|&;#\\ \n\ra", "$(", "<<", "sh", "sh -c ", "eval ", "echo ");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 30 }), (rest) => {
      actsAsPerson(rest.join(""), place);
      return actsAsPerson(`stepgate approve r s ${rest.join("")}`, place);
    }),
    { numRuns: 2000 },
  );
});
