{{- if .Values.monitoring.enabled }}
{{- range splitList "\n---\n" (.Files.Get "generated/monitoring.yaml") }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
{{- $_ := merge $object.metadata.labels $.Values.monitoring.labels }}
{{- range dig "spec" "groups" list $object }}{{ range .rules }}
  {{- $_ := set . "expr" (replace "jumpstarter-lab" $.Release.Namespace .expr) }}
{{- end }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
