# Runs the exporter once in the life of the pod, and ends it when the pod is told to stop.
cd "$HOME" || exit
if [ -e .started ]; then
  trap exit TERM
  rm -f .running
  echo "The exporter has run; jumpset watch replaces this pod. See kubectl logs --previous."
  while :; do sleep 60 & wait; done
fi
touch .started .running || exit
export PYTHONPATH="/etc/jumpstarter/exporters/drivers.zip${PYTHONPATH:+:$PYTHONPATH}"

# During a lease the drivers keep .leased, and make .pulse every second.
stop() {
  kill -HUP "$exporter"
  silence=
  while sleep 1 && [ -e .leased ] && [ "${#silence}" -lt 30 ]; do
    if rm .pulse 2>/dev/null; then silence=; else silence=.$silence; fi
  done
  # An idle exporter that has had a lease takes HUP to mean "after the next".
  kill -TERM "$exporter"
  sleep 10
  echo "The exporter hangs, and is killed."
  kill -KILL "$exporter"
}
# The trap may also run between the next two commands.
trap '[ -n "${exporter:=$!}" ] || exit; [ -n "$stopper" ] || { stop & stopper=$!; }' TERM
"$@" &
: "${exporter:=$!}"
while wait "$exporter"; status=$?; kill -0 "$exporter" 2>/dev/null; do :; done
[ -z "$stopper" ] || kill -KILL "$stopper" 2>/dev/null
rm .running
exit "$status"
