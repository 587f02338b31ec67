// The server's own types, under names that the page's JSDoc can use without an import.
type Json = import("../src/base/json.ts").Json;
type RunEvent = import("../src/engine/events.ts").RunEvent;
type Plan = import("../src/engine/plan.ts").Plan;
type PlanStep = import("../src/engine/plan.ts").PlanStep;
type Check = import("../src/engine/plan.ts").Check;
type FileEntry = import("../src/engine/plan.ts").FileEntry;
type Actor = import("../src/engine/run.ts").Actor;
type Evidence = import("../src/engine/run.ts").Evidence;
type RunCard = import("../src/view/detail.ts").RunCard;
type RunDetail = import("../src/view/detail.ts").RunDetail;
type RunChanges = import("../src/view/detail.ts").RunChanges;
type RunNews = import("../src/view/detail.ts").RunNews;
type StepState = import("../src/view/detail.ts").StepState;
type Amounts = import("../src/engine/amounts.ts").Amounts;
type Unit = import("../src/engine/amounts.ts").Unit;
type Shortfall = import("../src/engine/amounts.ts").Shortfall;
type BudgetUse = import("../src/view/agents.ts").BudgetUse;
type Preview = import("../src/view/previews.ts").Preview;
type ShownPlan = import("../src/view/plan.ts").ShownPlan;
type Lead = import("../src/view/plan.ts").Lead;
type HistoryEntry = import("../src/view/history.ts").HistoryEntry;
type Attempt = import("../src/view/attempt.ts").Attempt;
type RunPage = Omit<import("../src/view/listing.ts").RunList, "runs"> & { runs: RunCard[] };
type Standstill = import("../src/view/liveness.ts").Standstill;
type Position = import("../src/view/position.ts").Position;
type ChangeList = import("../src/engine/code.ts").ChangeList;
type FileChange = import("../src/engine/code.ts").FileChange;
type Review = import("../src/engine/code.ts").Review;
type Present = import("../src/runtime/code/run-code.ts").Present;
type Standing = import("../src/view/standing.ts").Standing;
type BatchView = import("../src/view/batch.ts").BatchView;
type TaskRow = import("../src/view/batch.ts").TaskRow;
type Offer = import("../src/view/batch.ts").Offer;
type LineComment = import("../src/view/line-comments.ts").LineComment;
type ListedTest = import("../src/proof/comparing.ts").ListedTest;
type TestsSeen = import("../src/proof/seen.ts").TestsSeen;
type RestorePreview = import("../src/runtime/code/restoring.ts").RestorePreview;

/** Both are undefined until the request is answered. */
type Fetched<Value> = { value?: Value; error?: string };
type OpenRun = import("./data/open-run.js").OpenRun;
type LineComments = import("./diff/comments.js").LineComments;
type LoopItem = import("./data/loops.js").LoopItem;
/** Whatever a template may hold. */
type View = unknown;
