{{- /*
Random values in a template would differ at each rendering, so a Job makes them in the cluster. It is not a
hook, and so runs alike under Helm, Argo CD and `kubectl apply`. The Pods wait for their Secrets.
*/}}
{{- $plan := include "spoor.plan" . | fromYaml }}
{{- $name := printf "%s-provision" (include "spoor.name" .) }}
{{- $args := list "provision" "--namespace" .Release.Namespace "--service" (include "spoor.name" .) }}
{{- $made := list }}
{{- $read := list }}
{{- range $use, $secret := $plan.secrets }}
{{- $isOwn := not (get $.Values.existingSecrets $use) }}
{{- if $isOwn }}{{ $made = append $made $secret }}{{ $args = concat $args (list "--make" $use) }}{{ end }}
{{- if or $isOwn (and $.Values.webhook.enabled (ne $use "fingerprint")) }}
{{- $read = append $read $secret }}
{{- $args = concat $args (list (printf "--%s-secret" $use) $secret) }}
{{- end }}
{{- end }}

{{- if $read }}
{{- $grant := dict "root" . "account" $name }}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" $read "verbs" (list "get")) }}
{{- if $made }}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" $made "verbs" (list "create" "patch")) }}
{{- end }}
{{- include "spoor.grant" (merge (dict "name" $name "namespace" .Release.Namespace "rules" (toYaml $rules)) $grant) }}
{{- if .Values.webhook.enabled }}
{{- $webhook := include "spoor.globalName" . }}
{{- $args = concat $args (list "--webhook" $webhook) }}
{{- $rule := dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list $webhook) "verbs" (list "patch") }}
{{- include "spoor.grant" (merge (dict "name" (printf "%s.provision" $webhook) "rules" (list $rule | toYaml)) $grant) }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spoor.labels" . | nindent 4 }}
---
{{- $pod := list $args (include "spoor.pod" .) (include "spoor.container" .) (include "spoor.labels" .) }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be edited, so one that differs gets another name.
  name: {{ $name }}-{{ toJson $pod | sha256sum | trunc 8 }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spoor.labels" . | nindent 4 }}
    app.kubernetes.io/component: provision
spec:
  backoffLimit: 10
  template:
    metadata:
      labels: {{- include "spoor.labels" . | nindent 8 }}
        app.kubernetes.io/component: provision
        # A sidecar would keep the Job from ever ending.
        sidecar.istio.io/inject: "false"
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "spoor.pod" . | nindent 6 }}
      containers:
        - {{ include "spoor.container" . | indent 10 | trim }}
          args: {{ toJson $args }}
          resources: { requests: { cpu: 20m, memory: 128Mi }, limits: { memory: 256Mi } }
{{- end }}
