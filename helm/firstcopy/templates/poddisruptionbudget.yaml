{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
{{- range $shard := until (int .Values.shards) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "firstcopy.metadata" (list $ (include "firstcopy.shardName" (list $ $shard))) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A replica that is not ready is no warm copy, so it need not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "firstcopy.shardSelector" (list $ $shard) | nindent 6 }}
{{- end }}
{{- end }}
