{{- $name := include "spoor.name" . }}
{{- $labels := merge (dict) .Values.monitoring.labels (include "spoor.labels" . | fromYaml) }}
{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "spoor.selector" . | nindent 6 }}
  endpoints:
    # A sample's `cluster` is the one that it speaks of, not the one that it was scraped in.
    - { port: http, path: /metrics, honorLabels: true }
{{- end }}
{{- if .Values.monitoring.alerts }}
{{- $scope := printf "namespace=%q,service=~\"%s(-processor|-notifier)?\"" .Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  groups:
    - name: spoor
      rules: {{- .Files.Get "alerts.yaml" | replace "SCOPE" $scope | fromYamlArray | toYaml | nindent 8 }}
{{- end }}
