{{- if .Values.monitoring.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $name := printf "%s-dashboard" (include "firstcopy.fullname" .) }}
  {{- include "firstcopy.metadata" (list . $name .Values.monitoring.dashboard.labels) | nindent 2 }}
  {{- with .Values.monitoring.dashboard.annotations }}
  annotations:
    {{- include "firstcopy.strings" . | nindent 4 }}
  {{- end }}
data:
  firstcopy.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
