{{/* At most 40 characters, since a StatefulSet's name, with its shard, may have 52. */}}
{{- define "firstcopy.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-firstcopy" .Release.Name) (contains "firstcopy" .Release.Name) -}}
{{- $name = .Values.fullnameOverride | default $name | replace "." "-" -}}
{{- if gt (len $name) 40 -}}
{{- printf "%s-%s" ($name | trunc 33 | trimSuffix "-") ($name | sha256sum | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end -}}

{{/* Takes (list $ SHARD). */}}
{{- define "firstcopy.shardName" -}}
{{- $root := first . -}}
{{- include "firstcopy.fullname" $root -}}
{{- if gt (int $root.Values.shards) 1 }}-shard-{{ last . }}{{ end -}}
{{- end -}}

{{- define "firstcopy.reviewName" -}}
{{- include "firstcopy.fullname" . }}-review
{{- end -}}

{{/* Takes (list $ SHARD). */}}
{{- define "firstcopy.checkUrl" -}}
{{- $root := first . -}}
http://{{ include "firstcopy.shardName" . }}-check.{{ $root.Release.Namespace }}:{{ int $root.Values.check.port }}
{{- end -}}

{{- define "firstcopy.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "firstcopy.fullname" .) "default" .Values.serviceAccount.create) -}}
{{- end -}}

{{- define "firstcopy.image" -}}
{{- with .Values.image -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion | toYaml | trimAll "\"" }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end -}}

{{/* Selectors and volume claims are immutable, so nothing here may change in an upgrade. */}}
{{- define "firstcopy.selector" -}}
app.kubernetes.io/name: firstcopy
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes (list $ SHARD). */}}
{{- define "firstcopy.shardSelector" -}}
{{ include "firstcopy.selector" (first .) }}
app.kubernetes.io/component: shard-{{ last . }}
{{- end -}}

{{- define "firstcopy.reviewSelector" -}}
{{ include "firstcopy.selector" . }}
app.kubernetes.io/component: review
{{- end -}}

{{/* Takes (list $ LABELS...). Earlier labels win, so a user's cannot break a selector. */}}
{{- define "firstcopy.labels" -}}
{{- $root := first . -}}
{{- $labels := include "firstcopy.selector" $root | fromYaml -}}
{{- $chart := dict
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") -}}
{{- range concat (rest .) (list $root.Values.commonLabels $chart) -}}
{{- $labels = merge $labels (. | default dict) -}}
{{- end -}}
{{- include "firstcopy.strings" $labels -}}
{{- end -}}

{{/* A map's values as text, since `--set` turns 1 and true into a number and a boolean. */}}
{{- define "firstcopy.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . -}}
{{- $_ := set $strings $key (ternary $value (toJson $value) (kindIs "string" $value)) -}}
{{- end -}}
{{- toYaml $strings -}}
{{- end -}}

{{/* Takes (list $ NAME LABELS...). */}}
{{- define "firstcopy.metadata" -}}
{{- $root := first . -}}
name: {{ index . 1 | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "firstcopy.labels" (prepend (slice . 2) $root) | nindent 2 }}
{{- end -}}

{{/* Takes (list $ ENABLED KIND), where ENABLED may be `auto`. Empty means no. */}}
{{- define "firstcopy.wanted" -}}
{{- $enabled := toString (index . 1) -}}
{{- $known := (first .).Capabilities.APIVersions.Has (printf "monitoring.coreos.com/v1/%s" (last .)) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $known) }}yes{{ end -}}
{{- end -}}
