{{- range splitList "\n---\n" (.Files.Get "generated/watcher.yaml") }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
{{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
{{- if eq $object.kind "Deployment" }}
  {{- $pod := $object.spec.template.spec }}
  {{- $container := first $pod.containers }}
  {{- $_ := set $container "image" (required "give jumpset's image with --set image=REGISTRY/jumpset:TAG" $.Values.image) }}
  {{- with $.Values.resources }}{{ $_ := set $container "resources" . }}{{ end }}
  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
    {{- with get $.Values $key }}{{ $_ := set $pod $key . }}{{ end }}
  {{- end }}
  {{- $_ := set $object.spec "replicas" $.Values.replicas }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
