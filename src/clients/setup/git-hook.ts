// The pre-push hook.

/** Set for the repository's own hook, once Stepgate has checked the push. */
export const CHECKED = "STEPGATE_PUSH_CHECKED";
