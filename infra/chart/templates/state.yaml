{{- $name := include "spoor.name" . }}
{{- if and (eq .Values.shape "all-in-one") (not .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spoor.labels" . | nindent 4 }}
  # The history outlives the release.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: { requests: { storage: {{ quote .Values.persistence.size }} } }
{{- else if eq .Values.shape "collector" }}
# Made here and empty, so that the collector needs no right to create ConfigMaps.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-cursor
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spoor.labels" . | nindent 4 }}
{{- end }}
