{{- $ports := dict "metrics" .Values.metricsPort }}
{{- if .Values.check.enabled }}
{{- $_ := set $ports "check" .Values.check.port }}
{{- end }}
{{- range $shard := until (int .Values.shards) }}
---
{{- include "firstcopy.statefulSet" (list $ (dict
  "name" (include "firstcopy.shardName" (list $ $shard))
  "selector" (include "firstcopy.shardSelector" (list $ $shard))
  "replicas" $.Values.replicas
  "args" (list "run" "--shard" (toString $shard))
  "ports" $ports
  "probed" "metrics"
  "resources" (include "firstcopy.resources" $)
  "persistence" $.Values.persistence
)) }}
{{- end }}
{{- if (.Values.review).enabled }}
---
{{- /* One replica: it holds its sessions in memory. */}}
{{- include "firstcopy.statefulSet" (list . (dict
  "name" (include "firstcopy.reviewName" .)
  "selector" (include "firstcopy.reviewSelector" .)
  "replicas" 1
  "args" (include "firstcopy.reviewArguments" . | fromYamlArray)
  "ports" (dict "review" .Values.review.port)
  "probed" "review"
  "resources" (toYaml .Values.review.resources)
  "persistence" .Values.review.persistence
  "reviewToken" .Values.review.tokenSecret
)) }}
{{- end }}
