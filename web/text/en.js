/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const en = {
  units: {
    /** @type {OfCount} */
    millisecond: (n) => `${n}ms`,
    /** @type {OfCount} */
    second: (n) => `${n}s`,
    /** @type {OfCount} */
    minute: (n) => `${n}m`,
    /** @type {OfCount} */
    hour: (n) => `${n}h`,
    /** @type {OfCount} */
    day: (n) => `${n}d`,
  },
  states: {
    queued: "Queued",
    pending: "Not started",
    running: "Running",
    waiting: "Needs you",
    interrupted: "Interrupted",
    completed: "Completed",
    verified: "Verified",
    waived: "Waived",
    failed: "Failed",
    rejected: "Rejected",
    skipped: "Skipped",
    cancelled: "Cancelled",
  },
  justNow: "just now",
  /** @type {OfText} */
  ago: (time) => `${time} ago`,
  /** @type {OfText} */
  idleFor: (time) => `idle ${time}`,
  /** @type {OfText} */
  quote: (name) => `“${name}”`,
  comma: ", ",
  /** @type {OfCount} */
  andMore: (n) => `${n} more`,
  /** @type {OfCount} */
  showRest: (n) => `Show ${n} more`,
  /** @type {(by: Actor) => string} */
  actor: (by) =>
    by.kind === "agent" ? "The agent" : `${by.name} (${by.door === "cli" ? "command line" : "dashboard"})`,
  close: "Close",
  copy: "Copy",
  copied: "Copied",
  copyByHand: "Copy this:",
  loading: "Loading…",
  tryAgain: "Try again",
  skip: "Skip to the run",
  unreachable: "The server did not answer.",
  tooSlow: "The server did not answer in time.",
  /** @type {OfCount} */
  strangeReply: (status) => `The server could not be reached: something in between answered with HTTP ${status}.`,
  mayBeDone: "It may still have been done, so look before you try again.",
  serverSilent:
    "The server has stopped answering, so runs that need you may be missing. If it was suspended (Ctrl-Z), resume or end it.",
  connectionLost: "Connection lost.",
  reconnecting: "What you see may be out of date. Reconnecting…",
  commandEnded: "The command that served this page has ended.",
  commandLost: "The command that carried your runs has been stopped, or cannot be reached.",
  toResume: "To continue, run:",
  toResumeUnattended: "To continue the unattended ones:",
  toReadOn: "To read its runs, run:",
  outOfReach: "This run can be read once a server is back, such as `stepgate viewer`.",

  runs: "Runs",
  search: "Search runs",
  filters: {
    state: "State",
    workflow: "Workflow",
    folder: "Folder",
  },
  all: "All",
  noMatch: "No run matches.",
  clearFilters: "Clear the filters",
  noRuns: "Runs appear here as they start.",
  showMore: "Show more",
  unreadable: "Some files could not be read",
  signOut: "Sign out",
  refresh: "Refresh",
  lightTheme: "Light theme",
  darkTheme: "Dark theme",
  notify: "Notify me when a run needs me",
  notificationsBlocked: "The browser blocks notifications from this page.",
  select: "Select runs",
  /** @type {OfCount} */
  selected: (n) => `${n} selected`,
  selectAll: "Select all shown",
  selectNone: "Select none",
  delete: "Delete",
  deleteRun: "Delete run",
  /** @type {OfCount} */
  deleteTitle: (n) => (n === 1 ? "Delete this run?" : `Delete ${n} runs?`),
  deleteBody: "The history and every output go too, and that cannot be undone. A commit that was proved stays proved.",
  deleteWorktree: "A run's clone is removed with its ignored files, unless work would be lost. Its branch stays.",
  deleteUnfinished: "Unfinished work is stopped.",
  /** @type {OfCount} */
  deleted: (n) => `Deleted ${count(n, "run")}`,
  /** @type {OfCounts} */
  deletedOf: (n, total) => `Deleted ${n} of ${total}`,
  /** @type {OfCounts} */
  deletingStopped: (n, total) => `Stopped after deleting ${n} of ${total}`,
  /** @type {OfCount} */
  notDeleted: (n) =>
    `${count(n, "run")} changed while this was open, and ${n === 1 ? "was" : "were"} kept. Close this and look again.`,
  /** @type {OfCount} */
  runsNeedYou: (n) => (n === 1 ? "1 run needs you" : `${n} runs need you`),
  nothingNeedsYou: "Nothing needs you",
  chooseRun: "Open a run to see what the agent did, and what was proved.",
  keys: {
    search: "search",
    move: "move",
    open: "open",
  },
  welcome: {
    title: "Start your first run",
    lead: "Stepgate hands your agent one step at a time, checks its work, and stops for you where you ask it to.",
    connect: "Connect your agent, in your project's folder. For Codex, write codex in place of claude.",
    ask: "Ask it to follow a workflow.",
    request: "Use the research-and-build workflow to add a --verbose flag.",
    watch: "Watch here. The run appears the moment it starts.",
    demo: "No agent at hand? A scripted one shows you round, in a dashboard of its own.",
  },

  noSuchRun: "This run is not here",
  /** @type {OfText} */
  noSuchRunBody: (id) => `${id} has been deleted, or belongs to another runs folder.`,
  /** @type {OfCounts} */
  stepsDone: (done, total) => `${done} of ${count(total, "step")}`,
  copyId: "Copy the id",
  moreActions: "More actions",
  exportJson: "Export as JSON",
  exportMarkdown: "Export a Markdown report",
  copyResume: "Copy a prompt to resume",
  /** @type {(id: string, folder: string, tool: string) => string} */
  resumePrompt: (id, folder, tool) =>
    `Resume the Stepgate run ${id}, in ${folder}. Call get_run_status with that run_id, do what its reply says next, and go on with ${tool} until the run ends.`,
  childRun: "Another run started this one, and takes its commands.",
  openParent: "Open the parent run",
  openChild: "Open the child run",
  readOnly: "A later release of Stepgate has changed this run, so this one can only show part of it.",
  /** @type {OfCount} */
  blocksFailed: (n) => `The run completed, but ${count(n, "block")} failed.`,
  /** @type {OfCount} */
  blocksHaveFailed: (n) => `${count(n, "block")} failed.`,
  /** @type {OfCount} */
  countFailed: (n) => `${n} failed`,
  completedWithFailures: "Completed with failures",
  /** @type {OfText} */
  childFailed: (step) => `A block failed in a child run of “${step}”.`,
  noServer: "No server",
  startServer: "No server has taken this run up. It goes on once `stepgate worker`, or your agent, is started in",
  /** @type {OfText} */
  cancelledBecause: (reason) => `Cancelled: ${reason}`,
  /** @type {OfText} */
  interruptedFor: (time) => `Nothing has happened for ${time}. No work is lost, and any agent can carry on.`,
  tellAgent: "No agent was waiting for that. Tell the agent to continue.",
  showStep: "Show the step",
  declined: "Declined",
  cancelRun: "Cancel run",
  cancelTitle: "Cancel this run?",
  cancelBody:
    "Running commands are stopped, and the agent's reports are refused. Only a person can reopen it, by rewinding.",
  reason: "Reason",
  optionalReason: "Reason (optional)",
  waive: "Waive",
  /** @type {OfText} */
  waiveTitle: (step) => `Waive “${step}”?`,
  waiveBody: "The run goes on as if the step had passed. It is shown as waived, never as verified.",
  /** @type {OfText} */
  waivesLater: (step) => `“${step}” has begun again since you opened this. You would waive its latest attempt.`,
  /** @type {OfText} */
  waivedSteps: (steps) => `A person waived ${steps}.`,
  rewind: "Rewind",
  rewindHere: "Rewind to here",
  rewindTitle: "Rewind this run",
  rewindTo: "Go back to",
  rewindReason: "Tell the agent why (optional)",
  willRestart: "Starts again",
  willReset: "Reset, to be done again",
  willSkip: "Skipped",
  /** @type {OfText} */
  wholeLoop: (loop) => `${loop} (the whole loop)`,
  /** @type {OfStepAndCount} */
  willDrop: (loop, n) => `“${loop}” drops its ${count(n, "item")}, and reads its list again.`,
  /** @type {OfText} */
  acceptsProtected: (steps) => `The gates of ${steps} will go on from the files as they now are.`,
  acceptForProof: "Let the run be proved with the changes made so far to protected files",
  rewindIsFinal:
    "A rewind cannot be undone: these steps must be done, checked and approved again. The history keeps every output.",
  filesStay: "Changes to files stay.",

  /** @type {OfText} */
  approvalTitle: (step) => `“${step}” needs your approval`,
  /** @type {OfText} */
  acceptsTests: (tests) => `Tests that used to pass are changed or lost, and approving accepts that: ${tests}.`,
  /** @type {OfText} */
  questionTitle: (step) => `“${step}” asks`,
  /** @type {OfText} */
  waitingFor: (time) => `waiting ${time}`,
  approve: "Approve",
  reject: "Reject",
  comment: "Comment",
  showDecision: "Read it and decide",
  commentHint: "Comment (needed to reject)",
  rejectNeedsComment: "Say what should change. The agent redoes the step with your comment.",
  answer: "Your answer",
  answerIsEmpty: "Type an answer first.",
  /** @type {OfText} */
  willJump: (steps) => `Once this is approved, the run jumps to ${steps}.`,
  /** @type {OfText} */
  jumpSkips: (steps) => `That skips ${steps}.`,
  /** @type {OfText} */
  jumpResets: (steps) => `That resets ${steps}.`,
  /** @type {OfText} */
  redone: (step) => `“${step}” was redone after you saw it.`,
  /** @type {OfText} */
  waitsAgain: (step) => `“${step}” waits again, for another reason.`,
  textIsOlder: "What you typed below was written before this.",
  acknowledge: "I have seen this",
  notCounted: "Your decision was not counted.",
  typedText: "What you typed",
  dismiss: "Dismiss",
  sendAnswer: "Send answer",
  sent: {
    /** @type {OfText} */
    approve: (step) => `Approved “${step}”`,
    /** @type {OfText} */
    reject: (step) => `Rejected “${step}”`,
    /** @type {OfText} */
    answer: (step) => `Answered “${step}”`,
  },
  agentWaits: "The agent is waiting, and goes on as soon as you decide.",
  noAgentWaits: "No agent is waiting. Once you have decided, tell it to continue.",
  noEvidence: "No command checked this output. It rests on your judgement.",

  views: {
    plan: "Plan",
    changes: "Changes",
    timeline: "Timeline",
    history: "History",
    values: "Details",
  },
  /** @type {OfCount} */
  inParallel: (n) => (n > 1 ? `${n} in parallel` : ""),
  loop: "loop",
  locate: "Find the open step in the plan",
  checking: "Checking",
  approved: "Approved",
  reported: "Reported",
  failedInChild: "Failure in child run",
  noLongerPasses: "No longer passes",
  checkedEarlier: "Checked earlier",
  /** @type {OfCount} */
  attempt: (n) => `Attempt ${n}`,
  /** @type {OfCounts} */
  attemptOf: (n, most) => `Attempt ${n}/${most}`,
  /** @type {OfCount} */
  visit: (n) => `Visit ${n}`,
  /** @type {OfText} */
  item: (key) => `Item ${key}`,
  /** @type {(loop: { done: number, failed: number, skipped: number, total: number }) => string} */
  itemsDone: ({ done, failed, skipped, total }) =>
    `${done} of ${count(total, "item")}${failed > 0 ? `, ${failed} failed` : ""}${skipped > 0 ? `, ${skipped} skipped` : ""}`,
  /** @type {OfCounts} */
  itemOf: (n, total) => `item ${n} of ${total}`,
  /** @type {OfCounts} */
  itemRange: (first, last) => `Items ${first} to ${last}`,
  /** @type {OfCount} */
  countDone: (n) => `${n} done`,
  forEachItem: "For each item",
  onceForEachItem: "does this once for each item",
  listUnread: "It has no items yet. The list is read when the loop starts.",
  listEmpty: "The list was empty, so there was nothing to do.",
  dropped: "dropped",
  /** @type {OfCount} */
  droppedList: (n) => `Work on an earlier list of ${count(n, "item")}`,
  onFailure: "on failure",
  goesOn: "goes on",
  /** @type {OfTexts} */
  mayGoTo: (from, to) => `${from} may send the run to ${to}`,
  spans: {
    work: "Working",
    check: "Checks",
    lost: "Interrupted",
    wait: "Waiting",
    failed: "Failed",
  },
  skipWaits: "Skip waits",
  nothingStarted: "No step has started yet.",
  /** @type {OfCount} */
  showEarlier: (n) => `Show earlier (${n})`,
  started: "Started",
  ended: "Ended",

  /** @type {OfText} */
  stepNamed: (step) => `Step ${step}`,
  proofs: {
    verified: "The server ran this step's checks, and they passed.",
    failedAsExpected: "The server ran this step's checks, and what had to fail did.",
    approved: "A person approved this output. No command checked it.",
    reported: "The agent says that this is done. No command checked it.",
    failedInChild: "A block failed in its child run. A child completes even so, unless its workflow says strict: true.",
    broken: "This step's checks passed then, and have failed since on the files as they became.",
    outdated: "This step's checks passed on earlier files. Nothing shows that they pass on the code as it became.",
    waived: "A person let this step pass. It was not proved.",
  },
  gates: {
    agent: "Done by a fresh agent that the server starts",
    verify: "Checked by commands",
    tests: "Checked by the tests",
    red: "A new or changed test must fail with the old code",
    green: "The tests must pass in a clean checkout, with none broken",
    protect: "Protects files",
    readOnly: "May change no file",
    commit: "Commits once its gates are passed",
    outputSchema: "The output must fit a schema",
    approval: "A person must approve",
    route: "Its output decides where the run goes",
    onFailure: "Sends the run back if it fails",
  },
  facts: {
    skill: "Skill",
    args: "Arguments",
    type: "Block",
    group: "Group",
    needs: "Needs",
    after: "Comes after",
    uses: "Uses",
    condition: "Only if",
    loop: "For each",
    verify: "Checks",
    tests: "Tests",
    protect: "Protects",
    recheck: "Watches",
    files: "Files",
    commit: "Commit",
    approval: "Approval",
    route: "Route",
    onFailure: "On failure",
    next: "May jump to",
    jumped: "Jumped to",
    limits: "At most",
  },
  /** @type {OfCount} */
  mostAttempts: (n) => count(n, "attempt"),
  /** @type {OfCount} */
  mostVisits: (n) => count(n, "visit"),
  instruction: "Instruction",
  definition: "Definition",
  asWritten: "As written",
  asRendered: "As rendered",
  inputs: "Inputs",
  outputs: "Outputs",
  output: "Output",
  note: "Progress note",
  question: "Question",
  evidence: "Evidence",
  liveOutput: "Live output",
  raw: "Raw",
  empty: "Empty.",
  none: "None",
  check: {
    /** @type {OfText} */
    named: (name) => `the project's “${name}”`,
    /** @type {OfText} */
    inFolder: (folder) => `in ${folder}`,
    mustFail: "must fail",
    /** @type {OfText} */
    mustPrint: (text) => `must print “${text}”`,
    failedAsExpected: "Failed, as expected",
    hadToFail: "Had to run and fail",
    /** @type {OfText} */
    printed: (text) => `Printed “${text}”`,
    /** @type {OfText} */
    hadToPrint: (text) => `Had to print “${text}”`,
  },
  printedNothing: "It printed nothing.",
  looksLikeFailure: "These lines look like failures:",
  endOfOutput: "The end of its output:",
  timedOut: "timed out",
  cutShort: "cut short",
  /** @type {OfCount} */
  exitCode: (code) => `exit ${code}`,
  /** @type {OfText} */
  recheckOf: (step) => `recheck of ${step}`,
  changes: "What changed",
  comparedWith: "Compared with",
  noDifference: "The two outputs are the same.",
  tooDifferent: "The outputs differ too much to compare.",
  agentWorks: "The agent has not reported yet.",
  serverWorks: "The server is running this block.",
  serverAwaited: "No server has taken this block up yet. One that is started in the run's folder will.",
  serverChecks: "The server is checking the agent's report.",
  wasInterrupted: "The process that was running it stopped, and that work was lost.",
  endedEarly: "It was stopped before it had a result.",
  causes: {
    jump: "Sent here by a report",
    rewind: "Why it was rewound",
    rejection: "Redone after this comment",
    approval: "Comment on the step before",
  },
  /** @type {OfText} */
  answeredBy: (who) => `${who} answered`,
  verdicts: {
    /** @type {OfText} */
    stepApproved: (who) => `Approved by ${who}`,
    /** @type {OfText} */
    stepRejected: (who) => `Rejected by ${who}`,
    /** @type {OfText} */
    stepWaived: (who) => `Waived by ${who}`,
  },

  code: {
    /** @type {OfCount} */
    filesChanged: (n) => `${count(n, "file")} changed`,
    noneChanged: "No file changed.",
    sinceStart: "Changes since the run began",
    sinceApproval: "Changes since the last approval",
    sinceCommit: "Changes since the last commit",
    noneSinceStart: "No file has changed since the run began.",
    noneSinceApproval: "No file has changed since the last approval.",
    noCheckpoint: "There is no checkpoint of the files for this report, so no diff can be shown.",
    sinceRejection: "Changes since your rejection",
    noneSinceRejection: "No file changed since your rejection.",
    changedSinceReport: "These files have changed since the report, and its checks did not see that.",
    acceptsThem: "Approving accepts them too.",
    checksThem: "Approving has them checked, and the attempt fails if they do not pass.",
    /** @type {OfText} */
    forbids: (files) =>
      `This step may not change ${files}. Put that back, reject the step, or rewind to accept the change.`,
    byCheck: "written by a check",
    unread: "Approve waits until the files can be compared with the report.",
    changedMeanwhile: "Files have changed while you were looking.",
    differFromSeen: "The files are not those that you saw. Read the diff again.",
    showLatest: "Show them",
    statuses: { added: "Added", modified: "Modified", deleted: "Deleted", renamed: "Renamed" },
    binary: "binary",
    binaryBody: "A binary file has no lines to show.",
    notCommitted: "left out of commits",
    unstored: "not stored",
    unstoredBody:
      "This file looks like a secret, is past a checkpoint's limits or is in another repository, so it has no diff.",
    noLines: "No line changed.",
    cut: "The diff goes on. stepgate diff prints all of it.",
    filter: "Filter files",
    /** @type {OfCount} */
    filteredOut: (n) => `The filter hides ${count(n, "file")}.`,
    foldAll: "Fold all",
    unfoldAll: "Unfold all",
    /** @type {OfCount} */
    moreLines: (n) => `Show more (${count(n, "line")} left)`,
    /** @type {OfCount} */
    moreFiles: (n) => `Show more (${count(n, "file")} left)`,
    /** @type {OfCount} */
    unlisted: (n) => `The list leaves out ${count(n, "file")}. For all of them:`,
    /** @type {OfCount} */
    covers: (n) => (n > 0 ? `covers ${count(n, "file")}` : "covers no file"),
    /** @type {OfText} */
    commitWaits: (step) => `The commit of “${step}” waits for you`,
    /** @type {OfText} */
    commitAllowed: (who) => `Its commit was allowed by ${who}`,
    waivesCommit: "Its own commit is not made.",
    waivesProof: "A run with a waived step has no proof.",
    commitsAgain: "Approve has the server try the commit again.",
    missing: "A checkpoint of the files is missing, so this run can have no proof.",
    beganWith: "Changed before the run began, and not committed then:",
    leftOut: "The run's commits leave out those that no step changes.",
    betweenSteps: "Changed while no step was active:",
    showFiles: "Show the files",
    /** @type {OfCount} */
    notStored: (n) =>
      `Checkpoints name ${count(n, "file")} that they do not store. Diffs, commits and rewinds leave out:`,
    alsoFiles: "Also put the files back as they were when it started",
    willBePutBack: "Files to put back",
    stayChanged: "Files that stay changed",
    spared: "Left alone, being ignored or not stored",
    filesAreKept: "Only the files as they are now can be brought back. Commits stay.",
    restored: "Files were put back. To undo that:",
    restoreUnfinished: "Putting files back was begun and has not finished. To undo it:",
  },

  proof: {
    title: "Proof",
    states: {
      proved: "Proved",
      provedEarlier: "Proved earlier",
      provedOnceCommitted: "Proved once committed",
      unchecked: "Not proved yet",
      unproved: "Not proved",
      unprovable: "No proof",
      noRepository: "No proof",
      unfinished: "No proof yet",
      elsewhere: "Proof unknown",
      gone: "Proof unknown",
      unreadable: "Proof unknown",
    },
    /** @type {OfText} */
    provedAs: (commit) => `Proved as ${commit}`,
    /** @type {OfTexts} */
    atTip: (commit, branch) => `${branch} is at ${commit}, which has this run's change.`,
    /** @type {OfText} */
    inCommit: (commit) => `This run's change is the commit ${commit}.`,
    /** @type {OfTexts} */
    movedOn: (branch, commit) => `${branch} is now at ${commit}, which this run does not prove.`,
    commitIt: "Commit the files that the run ended on, as they are, and that commit is proved.",
    uncommitted: "The files that the run ended on are not committed yet.",
    inNoCommit: "No commit was found with the code that the run ended on.",
    /** @type {OfText} */
    changedSince: (files) => `In its folder, ${files} changed after the end.`,
    unprovable: "No step has a check that must pass on the final code. Give one a `tests` gate or `verify`.",
    noRepository: "A proof is of a commit. This run is in no Git repository, or its workflow switches checkpoints off.",
    unjudged: {
      /** @type {OfText} */
      elsewhere: (host) => `Its repository and its evidence are on ${host}. Run stepgate proof there.`,
      /** @type {OfText} */
      gone: (folder) => `Its repository is no longer at ${folder}. If it has moved, run stepgate proof there.`,
      /** @type {OfText} */
      unreadable: (cause) => `It could not be judged. ${cause}`,
    },
    mends: {
      rewind: "To mend that, rewind the run, so that its checks and approvals are of the code that it ends on.",
      newRun: "This run cannot be mended. Make the change again in a new one.",
      recover: "Take the later changes out, or rewind the run to have them checked. Its own change is kept:",
      prove: "Its clean checks have no kept result, and this page runs none. In the repository, run:",
      commitAndProve: "Its clean checks have no kept result, and this page runs none. Commit the files, and run:",
    },
    more: "Checks, approvals and sandbox",
  },

  tests: {
    kinds: {
      shown: "Shown",
      failing: "Failing",
      broken: "Broken",
      changed: "Changed",
      lost: "Lost",
      known: "Known",
      flaky: "Flaky",
    },
    meanings: {
      shown: "They fail without the change, and pass with it.",
      failing: "They fail with the old code, as they must.",
      broken: "They fail, and did not before.",
      changed: "As they were written, they do not pass with the new code.",
      lost: "They are skipped or gone, or lines of them are gone.",
      known: "They failed before too.",
      flaky: "They gave two results, and count neither way.",
    },
    now: { passes: "rewritten", fails: "fails", skipped: "skipped", gone: "no longer run" },
    before: "Before:",
    edited: "Its file or a shared one was edited after it was seen to fail",
    unloaded: "new, and could not load with the old code",
    wholeSuite: "The whole suite",
    wholeChange: "What the change does to its file:",
    sinceRed: "The edit since it was seen to fail:",
    sameFile: "Its file has not changed.",
    noFile: "The runner does not say which file it is in.",
    byExitCode: "The suite was judged in a clean checkout, by its exit code.",
    /** @type {OfCount} */
    passing: (n) => `${n === 1 ? "1 test passes" : `${n} tests pass`} in a clean checkout.`,
    /** @type {OfText} */
    settings: (files) => `The change touches manifests or runner settings: ${files}.`,
    /** @type {OfText} */
    asSeenBy: (step) => `The tests as “${step}” left them:`,
    /** @type {OfCount} */
    approve: (n) => `Approve and accept ${count(n, "test")}`,
    /** @type {OfCount} */
    more: (n) => `Show more (${count(n, "test")} left)`,
    /** @type {OfCount} */
    unlisted: (n) => `The list leaves out ${count(n, "test")}.`,
  },

  lines: {
    hint: "Press a line's number to write on it.",
    write: {
      /** @type {OfCount} */
      new: (n) => `Write on line ${n}`,
      /** @type {OfCount} */
      old: (n) => `Write on removed line ${n}`,
    },
    /** @type {OfText} */
    removed: (place) => `${place} (removed)`,
    /** @type {OfText} */
    commentOn: (place) => `Comment on ${place}`,
    /** @type {OfText} */
    remove: (place) => `Delete what you wrote on ${place}`,
    placeholder: "What should change here?",
    /** @type {OfCount} */
    toSend: (n) => `${count(n, "line comment")} will be sent`,
    /** @type {OfCount} */
    unsent: (n) => `${count(n, "line comment")} that you did not send`,
  },

  batch: {
    batches: "Batches",
    /** @type {OfText} */
    of: (workflow) => `Batch of ${workflow}`,
    /** @type {OfStepAndCount} */
    title: (workflow, n) => `${count(n, "task")} of ${workflow}`,
    itsBatch: "Its batch",
    totals: {
      needy: "Need you",
      proved: "Proved",
      landed: "Landed",
      shown: "Tests shown",
      lines: "Lines changed",
      cost: "Cost",
    },
    /** @type {OfCount} */
    stillJudging: (n) => `Still reading ${count(n, "proof")}`,
    /** @type {OfCount} */
    heldBack: (n) => `Still queued: ${count(n, "task")} that would be held up too. Once one held run goes on, all do.`,
    /** @type {OfCount} */
    testsShown: (n) => `${count(n, "test")} shown`,
    landing: "Landing",
    landed: "Landed",
    revised: "Revised",
    wasRevised: "Revised.",
    /** @type {OfTexts} */
    landedOn: (branch, commit) => `Landed on ${branch} as ${commit}`,
    /** @type {OfText} */
    declined: (reason) => `Its agent declined: ${reason}`,
    /** @type {OfText} */
    elsewhere: (host) => `Its files are on ${host}. Open the dashboard there to take it further.`,
    followUps: "Follow-ups",
    itsFollowUp: "Its follow-up:",
    isFollowUp: "This run follows up another. The whole change is read and landed there.",
    openTask: "Open the first run",
    /** @type {Record<import("../../src/view/morning.ts").Need["to"], OfText>} */
    needs: {
      approve: (step) => `Waits for your approval of “${step}”`,
      answer: (step) => `Waits for your answer in “${step}”`,
      retry: (cause) => `Is held up. ${cause}`,
      budget: (cause) => `Needs a larger budget. ${cause}`,
      rewind: (cause) => `Failed. ${cause}`,
      resume: () => "Has lost its process.",
      prove: () => "Landing will run the checks that its proof lacks.",
      land: () => "Ready to land.",
      pr: () => "Ready to update its pull request.",
      merge: () => "Merge its pull request:",
      mend: (cause) => cause,
      look: (cause) => cause,
    },
    doing: { land: "Landing.", pr: "Opening its pull request.", revise: "Starting its follow-up." },
    inLine: "It is in line.",
    setbacks: { land: "Not landed.", pr: "Pull request not done.", revise: "Not revised." },
    orders: { land: "Land", pr: "Open pull request", revise: "Revise", mend: "Mend", resume: "Resume" },
    updatePr: "Update pull request",
    landAll: "Land all",
    prAll: "Open pull requests",
    resumeAll: "Resume all",
    defaultBranch: "the default branch",
    titles: {
      /** @type {OfStepAndCount} */
      land: (branch, n) => `Land ${count(n, "task")} on ${branch}?`,
      /** @type {OfStepAndCount} */
      pr: (branch, n) => `Propose ${count(n, "task")} for ${branch}?`,
      /** @type {OfCount} */
      resume: (n) => `Resume ${count(n, "run")}?`,
      /** @type {OfText} */
      mend: (agent) => `Have ${agent} mend it?`,
    },
    bodies: {
      /** @type {OfText} */
      land: (branch) =>
        `Each is rebased and proved again before ${branch} moves to it. One that no longer fits is set aside. Nothing is pushed.`,
      /** @type {OfText} */
      pr: (branch) =>
        `Each is rebased onto the remote's ${branch} and proved again. Its branch is then pushed, and gh opens or updates its pull request.`,
      mend: "The change is made again on the branch as it now is, under the same gates. You can then read it, and land it.",
      resume: "Each goes on where it stopped, with its own agent and budget.",
    },
    deputy: "The work gets the environment of this page's server, and goes on if that stops.",
    /** @type {OfCounts} */
    partlyBegun: (begun, rest) => `Begun: ${begun}. Left out: ${rest}.`,
    whatToChange: "What should change?",
    /** @type {OfText} */
    sendTo: (agent) => `Have ${agent} revise it`,
    revisionSent: "The revision has begun",
  },

  agents: {
    agent: "Agent",
    spent: "What its agents have spent",
    /** @type {OfText} */
    tokens: (amount) => `${amount} tokens`,
    ofBudget: {
      /** @type {OfTexts} */
      run: (spent, limit) => `${spent} of ${limit}`,
      /** @type {OfTexts} */
      batch: (spent, limit) => `Batch: ${spent} of ${limit}`,
    },
    spentOf: {
      /** @type {OfTexts} */
      run: (spent, limit) => `This run's agents have used ${spent}, and its budget is ${limit}.`,
      /** @type {OfTexts} */
      batch: (spent, limit) => `The agents of this batch have used ${spent}, and its budget is ${limit}.`,
    },
    heldUp: {
      /** @type {OfText} */
      rate_limit: (steps) => `A limit of the model's service holds up ${steps}`,
      /** @type {OfText} */
      sign_in: (steps) => `The agent for ${steps} has no account that it can use`,
      /** @type {OfText} */
      bad_request: (steps) => `The model cannot take the request of ${steps}`,
      /** @type {OfText} */
      no_answer: (steps) => `The model did not answer the agent for ${steps}`,
      /** @type {OfText} */
      cannot_start: (steps) => `The agent for ${steps} cannot work`,
      /** @type {OfText} */
      cannot_test: (steps) => `The tests cannot run, which holds up ${steps}`,
      /** @type {OfText} */
      budget: (steps) => `The budget is spent, at ${steps}`,
    },
    isHeldUp: "Held up",
    /** @type {OfText} */
    triesAgain: (time) => `It tries again by itself at ${time}. No attempt is lost.`,
    noAttemptLost: "No attempt is lost.",
    tryNow: "Try again now",
    raise: "Raise the budget",
    newLimit: { usd: "New limit, in US dollars", tokens: "New limit, in tokens", minutes: "New limit, in minutes" },
    /** @type {OfText} */
    limitTooLow: (spent) => `Give more than the ${spent} that it has used.`,
    noCarrier: "No process is carrying this run on. No attempt is lost. To continue, run:",
    noCarriers: "Unattended runs have lost their process. No attempt is lost. To continue them, run:",
    awaitsTurn: "This run waits for its turn, behind other runs of its batch.",
    notStarted: "Nothing is at work on it yet.",
    goesOn: "The run goes on by itself once you decide.",
    activities: { agent: "Agent at work", set_up: "Setting up" },
    underWay: { agent: "The agent is at work.", set_up: "The server is setting up the run's clone." },
    toOpen: "To open its conversation, in the run's folder:",
    denied: "Its client denied",
    corrected: "A report was refused, at no cost",
    events: {
      /** @type {OfTexts} */
      ran: (agent, step) => `${agent} worked on ${step}`,
      /** @type {OfText} */
      corrected: (step) => `The report of ${step} was refused, and its agent was asked again`,
      /** @type {OfTexts} */
      lifted: (who, step) => `${who} had ${step} try again`,
      budgetSet: {
        /** @type {OfTexts} */
        run: (who, limit) => `${who} set the run's budget to ${limit}`,
        /** @type {OfTexts} */
        batch: (who, limit) => `${who} set the batch's budget to ${limit}`,
      },
      resumed: "A process took the run up again",
      carrierLost: "The process that carried the run had stopped",
      attended: "A person's own agent took the run over",
      prepared: "The run's clone was set up",
      undelivered: "A notice could not be delivered",
    },
  },

  /** @type {Record<string, string>} */
  commands: {
    reportStep: "report",
    rewind: "rewind to",
    cancel: "cancel the run",
    answer: "answer",
    approve: "approve",
    reject: "reject",
    waive: "waive",
    retry: "retry",
    setBudget: "set the budget",
  },
  events: {
    /** @type {OfText} */
    runCreated: (name) => `A run of ${name} began`,
    runStarted: "The run was set going",
    runEnded: {
      completed: "The run completed",
      failed: "The run failed",
      cancelled: "The run was cancelled",
    },
    /** @type {OfText} */
    runCancelled: (who) => `${who} cancelled the run`,
    /** @type {OfText} */
    runDeclined: (who) => `${who} declined the task`,
    /** @type {OfTexts} */
    runRewound: (who, step) => `${who} rewound to ${step}`,
    /** @type {OfTexts} */
    jumpTaken: (from, to) => `${from} sent the run to ${to}`,
    /** @type {OfText} */
    jumpDropped: (from) => `The jump that ${from} asked for was not taken`,
    /** @type {OfStepAndCount} */
    stepStarted: (step, attempt) => (attempt > 1 ? `${step} began attempt ${attempt}` : `${step} started`),
    /** @type {OfText} */
    interrupted: (step) => `${step} was interrupted: the process that was running it stopped`,
    /** @type {OfText} */
    stepNoted: (step) => `The agent noted its progress on ${step}`,
    /** @type {OfText} */
    stepWaits: (step) => `${step} was put up for approval`,
    /** @type {OfText} */
    stepVerified: (step) => `${step} passed its checks`,
    /** @type {OfText} */
    stepReported: (step) => `The agent reported ${step} done`,
    /** @type {OfText} */
    stepDone: (step) => `${step} completed`,
    /** @type {OfText} */
    stepFailed: (step) => `${step} failed`,
    /** @type {OfTexts} */
    stepApproved: (who, step) => `${who} approved ${step}`,
    /** @type {OfTexts} */
    commitAllowed: (who, step) => `${who} allowed the commit of ${step}`,
    /** @type {OfTexts} */
    stepRejected: (who, step) => `${who} rejected ${step}`,
    /** @type {OfTexts} */
    stepWaived: (who, step) => `${who} waived ${step}`,
    /** @type {OfText} */
    stepsSkipped: (steps) => `Skipped ${steps}`,
    /** @type {OfText} */
    stepsReset: (steps) => `Reset ${steps}`,
    /** @type {OfText} */
    stepsCancelled: (steps) => `Stopped ${steps}`,
    /** @type {OfStepAndCount} */
    filesProtected: (step, n) => `${step} put ${count(n, "file")} under protection`,
    /** @type {OfStepAndCount} */
    filesChanged: (step, n) => `${step} changed ${count(n, "file")}`,
    runMoved: "The run moved to another worktree",
    /** @type {OfText} */
    restoreBegan: (who) => `${who} began to put files back. To undo that:`,
    /** @type {OfStepAndCount} */
    filesRestored: (who, n) => `${who} put back ${count(n, "file")}`,
    /** @type {OfTexts} */
    stepCommitted: (step, id) => `${step} was committed as ${id}`,
    /** @type {OfText} */
    nothingCommitted: (step) => `${step} had nothing to commit`,
    /** @type {OfText} */
    checksRan: (step) => `The server checked ${step}`,
    /** @type {OfStepAndCount} */
    loopExpanded: (step, n) => `${step} began a loop over ${count(n, "item")}`,
    /** @type {OfText} */
    stepsRemoved: (step) => `${step} dropped its items, to read its list again`,
    /** @type {OfStepAndCount} */
    itemsSkipped: (step, n) => `${step} skipped ${count(n, "item")}`,
    /** @type {OfText} */
    childStarted: (step) => `${step} started a child run`,
    /** @type {OfText} */
    questionAsked: (step) => `${step} asked a question`,
    /** @type {OfTexts} */
    questionAnswered: (who, step) => `${who} answered ${step}`,
    /** @type {OfTexts} */
    reportedEarly: (step, active) => `The agent tried to report ${step} before ${active}, and was refused`,
    /** @type {(who: string, command: string, step: string) => string} */
    refused: (who, command, step) => `${who} tried to ${command}${step && ` ${step}`}, and was refused`,
  },
};
