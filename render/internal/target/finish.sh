#!/bin/sh
# cloud-init runs this at each boot, and it acts once cloud-init has ended.
say() {
  for port in /dev/ttyS0 /dev/ttyAMA0 /dev/ttysclp0 /dev/console; do
    [ -c $port ] && printf '\n%s\n' "$*" >$port && return
  done
}
(
  cloud-init status --wait
  case $? in
  0 | 2) ;; # 2 is for warnings
  *) say "$(cloud-init status --long | tail -n 5)"; say "FAILED"; exit ;;
  esac
  cloud-init clean --logs
  rm -f /etc/ssh/ssh_host_* /var/lib/dbus/machine-id
  : >/etc/machine-id
  sync
  say "DONE"
  sleep 2
  poweroff
) </dev/null >/dev/null 2>&1 &
