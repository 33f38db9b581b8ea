{{- with (include "spoor.plan" . | fromYaml).probeNamespace }}
{{- $name := printf "%s-probe" (include "spoor.name" $) }}
# `spoor doctor` patches this in a dry run, and looks for the evidence of that.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels: {{- include "spoor.labels" $ | nindent 4 }}
{{- $rules := printf "- { apiGroups: [\"\"], resources: [configmaps], resourceNames: [%s], verbs: [patch] }" $name }}
{{- include "spoor.grant" (dict "root" $ "account" (include "spoor.name" $) "name" $name "namespace" . "rules" $rules) }}
{{- end }}
