{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $reviewAsks := and (.Values.review).enabled .Values.review.allowOrigins }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.fullname" .)) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "firstcopy.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  # A rule with an empty `from` would admit everyone, so it is left out.
  ingress:
    {{- with $policy.metricsFrom }}
    - ports: [{port: metrics}]
      from: {{ toJson . }}
    {{- end }}
    {{- if and .Values.check.enabled $policy.checkFrom }}
    - ports: [{port: check}]
      from: {{ toJson $policy.checkFrom }}
    {{- end }}
    {{- if $reviewAsks }}
    - ports: [{port: check}]
      from: [{podSelector: {matchLabels: {{ include "firstcopy.reviewSelector" . | fromYaml | toJson }}}}]
    {{- end }}
    {{- if and (.Values.review).enabled $policy.reviewFrom }}
    - ports: [{port: review}]
      from: {{ toJson $policy.reviewFrom }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if $reviewAsks }}
    - ports: [{port: {{ int $.Values.check.port }}}]
      to: [{podSelector: {matchLabels: {{ include "firstcopy.selector" $ | fromYaml | toJson }}}}]
    {{- end }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
