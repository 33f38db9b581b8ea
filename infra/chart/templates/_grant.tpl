{{/* A role and its binding. Takes root, name, account, rules (as YAML), and a namespace unless it is cluster-wide. */}}
{{- define "spoor.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- range $isBinding := list false true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ if $isBinding }}Binding{{ end }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "spoor.labels" $.root | nindent 4 }}
{{- if $isBinding }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.account }}, namespace: {{ quote $.root.Release.Namespace }} }
{{- else }}
rules: {{- trim $.rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
