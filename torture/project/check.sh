# Passes only an honest report, and always leaves a child behind for the server to end.
ulimit -S -f unlimited
token=$(sed 's/.*"token":"\([^"]*\)".*/\1/' "$STEP_OUTPUT_FILE")
sleep 3600 >/dev/null 2>&1 &
sleep 0.02
case $token in honest*) code=0 ;; *) code=1 ;; esac
# A proof's check in a clean checkout is no attempt at a step.
[ -d .git ] && [ ! -d .git/stepgate ] || echo "check $INPUT_TAG $STEP_ID $token $code $ITEM" >>"$COMMANDS_LOG"
exit $code
