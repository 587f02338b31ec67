# An agent that notes its start and its end. It holds its step's lock, and so does a child that it leaves in a session of
# its own, so whatever is left of an earlier agent shows. On a step called "fibs" it lies until it is told off.
ulimit -S -f unlimited
prompt=$(cat)
read -r execution </proc/sys/kernel/random/uuid
note() { echo "$1 $RUN_ID $STEP_ID $token" >>"$AGENTS_LOG"; }
case $STEP_ID:$prompt in
*"The last attempt failed"*) token=honest-$execution ;;
fibs:*) token=lie-$execution ;;
*) token=honest-$execution ;;
esac
exec 9>"$AGENTS_LOG-$RUN_ID-$STEP_ID"
# A process that has been killed takes a moment to let go.
flock -w 2 9 || note crowded
note start
setsid sleep 3600 </dev/null >/dev/null 2>&1 &
echo "$token" >"$STEP_ID.txt"
sleep 0.1
note end
printf '{"tasks":["a","b"],"token":"%s"}' "$token"
