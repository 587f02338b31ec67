# The set-up or the tests of a clean check. It notes its start and its end. It also holds a lock, and so does a child that
# it leaves in a session of its own, so whatever is left of an earlier check shows.
[ ! -d .git/stepgate ] || exit 0 # The set-up of a run's own clone takes no turn.
read -r execution </proc/sys/kernel/random/uuid
note() { echo "$1 - $phase $execution" >>"$CHECKS_LOG"; }
phase=$1
note start
exec 9>"$CHECKS_LOG.lock"
# A process that has been killed takes a moment to let go.
flock -w 2 9 || note crowded
setsid sleep 3600 </dev/null >/dev/null 2>&1 &
if [ "$phase" = setup ]; then
  # A build that is stale, or was cut short, gives the tests the wrong code.
  mkdir -p dist
  head -n 1 src/sums.js >dist/sums.js
  sleep 0.1
  tail -n +2 src/sums.js >>dist/sums.js
else
  node --test --test-reporter=dot
  code=$?
  echo "tree $(git rev-parse 'HEAD^{tree}')"
fi
note end
exit "${code:-0}"
