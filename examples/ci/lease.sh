#!/bin/sh
# lease.sh SELECTOR COMMAND... runs a test on a leased VM, and saves its boot log and its screen in the
# folder evidence. If the test passes, the lease is released. If it fails, the lease is kept for
# KEEP_FOR from its start, and is passed to the client KEEP_AS if that is set.
set -eu
selector=$1
shift

lease=$(jmp create lease --selector "$selector" --duration 1h --output name)
# A job that is cancelled has nothing worth keeping.
trap 'jmp delete leases "$lease"; exit 1' INT TERM
status=0
jmp shell --lease "$lease" -- sh -c 'j power on && "$@"' sh "$@" || status=$?

mkdir -p evidence
jmp shell --lease "$lease" -- sh -c 'j bootlog dump evidence/boot.log; j screenshot dump evidence/screen.png' || true

if [ $status = 0 ]; then
  jmp delete leases "$lease"
else
  jmp update lease "$lease" --duration "${KEEP_FOR:-8h}" ${KEEP_AS:+--to-client "$KEEP_AS"}
  echo "The VM is kept. Look at it with: jmp shell --lease $lease"
  echo "Then give it back with: jmp delete leases $lease"
fi
exit $status
