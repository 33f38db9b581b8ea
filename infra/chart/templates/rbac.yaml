{{- /* Never `get` on "*": that would include pods/exec and nodes/proxy. */}}
{{- define "spoor.readRules" }}
{{- if .Values.record.secrets }}
- { apiGroups: ["*"], resources: ["*"], verbs: [list, watch] }
{{- else }}
- apiGroups: [""]
  resources: [configmaps, endpoints, events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
    pods, podtemplates, replicationcontrollers, resourcequotas, serviceaccounts, services]
  verbs: [list, watch]
- apiGroups:
    {{- range list "admissionregistration" "apiextensions" "apiregistration" "certificates" "coordination" "discovery" "events" "flowcontrol.apiserver" "internal.apiserver" "networking" "node" "rbac.authorization" "resource" "scheduling" "storage" "storagemigration" }}
    - {{ . }}.k8s.io
    {{- end }}
    {{- range concat (list "apps" "autoscaling" "batch" "policy") .Values.record.extraApiGroups }}
    - {{ quote . }}
    {{- end }}
  resources: ["*"]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "spoor.clusterRules" }}
- { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
{{- if .Values.record.namespaces }}
- { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch] }
{{- else }}
{{- include "spoor.readRules" . }}
{{- end }}
{{- end }}

{{- if ne .Values.shape "hub" }}
{{- $name := include "spoor.name" . }}
{{- $grant := dict "root" . "account" $name "name" (include "spoor.globalName" .) }}
{{- if .Values.rbac.clusterRole }}
{{- include "spoor.grant" (merge (dict "rules" (include "spoor.clusterRules" .)) $grant) }}
{{- end }}
{{- range .Values.record.namespaces }}
{{- include "spoor.grant" (merge (dict "namespace" . "rules" (include "spoor.readRules" $)) $grant) }}
{{- end }}
{{- if eq .Values.shape "collector" }}
{{- $cursor := printf "%s-cursor" $name }}
{{- $rules := printf "- { apiGroups: [\"\"], resources: [configmaps], resourceNames: [%s], verbs: [get, patch] }" $cursor }}
{{- include "spoor.grant" (merge (dict "name" $cursor "namespace" .Release.Namespace "rules" $rules) $grant) }}
{{- end }}
{{- end }}
