{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.serviceAccount" .)) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- include "firstcopy.strings" . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
