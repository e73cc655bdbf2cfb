{{- if .Values.policies.enabled }}
{{- range splitList "\n---\n" (.Files.Get "generated/policy.yaml") }}
{{- $object := fromYaml . }}
{{- $live := lookup $object.apiVersion $object.kind "" $object.metadata.name }}
{{- if or (not $live) (eq (dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $live) $.Release.Namespace) }}
{{- $_ := set $object.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
