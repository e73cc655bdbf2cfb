# Runs the exporter once in the life of the pod, and lets it finish its lease.
cd "$HOME" || exit
if [ -e .started ]; then
  trap exit TERM
  rm -f .running
  echo "The exporter has run; jumpset watch replaces this pod. See kubectl logs --previous."
  while :; do sleep 60 & wait; done
fi
touch .started .running || exit
if [ -s "$SSL_CERT_FILE" ]; then
  cat "$SSL_CERT_FILE" /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/certs/ca-certificates.crt >.ca.pem 2>/dev/null
  SSL_CERT_FILE=$HOME/.ca.pem
else
  unset SSL_CERT_FILE
fi
trap 'kill -HUP $! || exit' TERM
"$@" &
while kill -0 $! 2>/dev/null; do wait $!; done
rm .running
