apiVersion: v1
kind: Service
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.fullname" .)) | nindent 2 }}
spec:
  clusterIP: None
  # A replica that is restoring is not ready, but has metrics to show.
  publishNotReadyAddresses: true
  selector:
    {{- include "firstcopy.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ int .Values.metricsPort }}, targetPort: metrics}
{{- if .Values.check.enabled }}
{{- range $shard := until (int .Values.shards) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- $name := printf "%s-check" (include "firstcopy.shardName" (list $ $shard)) }}
  {{- include "firstcopy.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    {{- include "firstcopy.shardSelector" (list $ $shard) | nindent 4 }}
  ports:
    - {name: check, port: {{ int $.Values.check.port }}, targetPort: check, appProtocol: http}
{{- end }}
{{- end }}
{{- if (.Values.review).enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.reviewName" .)) | nindent 2 }}
spec:
  selector:
    {{- include "firstcopy.reviewSelector" . | nindent 4 }}
  ports:
    - {name: review, port: {{ int .Values.review.port }}, targetPort: review, appProtocol: http}
{{- end }}
