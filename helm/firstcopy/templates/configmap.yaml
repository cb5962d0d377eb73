apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "firstcopy.metadata" (list . (include "firstcopy.fullname" .)) | nindent 2 }}
data:
  config.yaml: |
    {{- include "firstcopy.config" . | nindent 4 }}
