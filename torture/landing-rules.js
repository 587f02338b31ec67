// What must hold once a batch has been landed, however often that was killed.
const STATUS = " M notes.txt\n?? untracked.txt\nNotes\nMine\nMine";
const RIVALS = [["one", "two"], ["three", "clash"], ["four"]];

export function checkLandings({ tasks, results, tips, files, subjects, own, status, errors, leftovers }) {
  const faults = [];
  const fault = (rule, message) => faults.push({ rule, message });
  const isThere = (task) => files.includes(`test/${task}.test.js`);
  for (const { commit, subject, isForward, passes, proved } of tips) {
    if (!isForward) fault("forward", `main went back or aside, to ${commit}`);
    if (!passes) fault("proved", `the tests fail on ${commit}, where main has been`);
    if (!proved && !["Begin", ...own].includes(subject)) fault("proved", `main was at ${commit}, which has no proof`);
  }
  if (new Set(subjects).size < subjects.length) fault("once", `a change is on main twice: ${subjects}`);
  for (const [at, task] of tasks.entries())
    if (results[at]?.landed !== isThere(task)) fault("true", `of ${task} it said ${JSON.stringify(results[at])}`);
  for (const rivals of RIVALS)
    if (rivals.filter(isThere).length !== 1)
      fault("landed", `not exactly one of ${rivals} has landed: ${JSON.stringify(results)}`);
  for (const subject of own) if (!subjects.includes(subject)) fault("lost", `the person's "${subject}" is not on main`);
  if (status !== STATUS) fault("lost", `the checkout is not as the person left it: ${status}`);
  for (const error of errors) fault("error", error);
  for (const left of leftovers) fault("leftover", JSON.stringify(left));
  return faults;
}
