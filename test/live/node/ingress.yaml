# CDI publishes the address and the certificate of an Ingress to its upload proxy. No controller
# serves this one: its host is the proxy's own Service.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: upload, namespace: cdi}
spec:
  defaultBackend: {service: {name: cdi-uploadproxy, port: {number: 443}}}
  rules: [{host: cdi-uploadproxy.cdi.svc}]
  tls: [{secretName: cdi-uploadproxy-server-cert}]
