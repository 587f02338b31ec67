# Stands for a set-up or a commit's hook: it says which, and takes long enough to be killed in.
echo "$1" >>"$GIT_TRACE"
sleep 0.1
