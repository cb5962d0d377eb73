{{- if include "firstcopy.wanted" (list . .Values.monitoring.podMonitor.enabled "PodMonitor") }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.fullname" .) .Values.monitoring.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "firstcopy.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.monitoring.podMonitor.interval }}
{{- end }}
