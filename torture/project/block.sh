# Prints a name for this execution. If the server has died, printing ends the script and its child stays behind.
ulimit -S -f unlimited
read -r execution </proc/sys/kernel/random/uuid
echo "start $INPUT_TAG $STEP_ID $execution" >>"$COMMANDS_LOG"
sleep 3600 >/dev/null 2>&1 &
sleep 0.02
echo "end $INPUT_TAG $STEP_ID $execution" >>"$COMMANDS_LOG"
printf %s "$execution"
kill $!
