{{- $options := .Values.monitoring.prometheusRule }}
{{- if include "firstcopy.wanted" (list . $options.enabled "PrometheusRule") }}
{{- $release := printf "namespace=%q, group=%q" .Release.Namespace (include "firstcopy.group" .) }}
{{- $source := .Files.Get "files/alerts.yaml" | replace "group=~\".+\"" $release }}
{{- $source = replace "docs/runbook.md" ($options.runbookUrl | default "docs/runbook.md") $source }}
{{- $disabled := $options.disabled }}
{{- if eq (int .Values.replicas) 1 }}
{{- $disabled = append $disabled "FirstcopyNoWarmStandby" }}
{{- end }}
{{- $rules := list }}
{{- range (first (fromYaml $source).groups).rules }}
{{- if .alert }}
{{- $_ := mergeOverwrite .labels (include "firstcopy.strings" $options.alertLabels | fromYaml) }}
{{- end }}
{{- if not (has .alert $disabled) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.fullname" .) .Values.monitoring.labels) | nindent 2 }}
spec:
  groups:
    - name: firstcopy
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
