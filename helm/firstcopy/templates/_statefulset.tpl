{{/* Takes (list $ OWN), where OWN has what sets a shard or the review server apart. */}}
{{- define "firstcopy.statefulSet" -}}
{{- $own := last . }}
{{- $selector := $own.selector | fromYaml }}
{{- with first . }}
{{- $secretFiles := include "firstcopy.secretFiles" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "firstcopy.metadata" (list . $own.name $selector) | nindent 2 }}
spec:
  replicas: {{ int $own.replicas }}
  serviceName: {{ include "firstcopy.fullname" . | quote }}
  # One replica's long restore must not keep another from starting. A rollout still replaces
  # one pod at a time, and waits until it has caught up.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "firstcopy.labels" (list . $selector .Values.podLabels) | nindent 8 }}
      annotations:
        {{- $annotations := dict "checksum/config" (include "firstcopy.config" . | sha256sum) }}
        {{- $annotations = merge $annotations .Values.podAnnotations }}
        {{- if and $own.ports.metrics (not (include "firstcopy.wanted" (list . .Values.monitoring.podMonitor.enabled "PodMonitor"))) }}
        {{- $annotations = merge $annotations (dict "prometheus.io/port" .Values.metricsPort) }}
        {{- if not (hasKey $annotations "prometheus.io/scrape") }}
        {{- $_ := set $annotations "prometheus.io/scrape" true }}
        {{- end }}
        {{- end }}
        {{- include "firstcopy.strings" $annotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "firstcopy.serviceAccount" . | quote }}
      automountServiceAccountToken: false
      # A Service named firstcopy-* would otherwise add FIRSTCOPY_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $name, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{- dict $name $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) | toYaml | nindent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - name: firstcopy
          image: {{ include "firstcopy.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [firstcopy]
          args: {{ toJson $own.args }}
          env:
            # A variable rather than a flag, so that `kubectl exec ... firstcopy explain` finds it.
            - {name: FIRSTCOPY_CONFIG, value: /etc/firstcopy/config/config.yaml}
            # For a node whose processor the image's kernels do not suit.
            - {name: NUMBA_CACHE_DIR, value: /tmp/kernels}
            {{- with .Values.kafka.sasl.passwordSecret }}
            {{- if .name }}
            - name: FIRSTCOPY_X_SASL_PASSWORD
              valueFrom:
                secretKeyRef: {{ toJson . }}
            {{- end }}
            {{- end }}
            {{- if .Values.check.enabled }}
            - name: FIRSTCOPY_CHECK_TOKEN
              valueFrom:
                secretKeyRef: {{ toJson .Values.check.tokenSecret }}
            {{- end }}
            {{- with $own.reviewToken }}
            - name: FIRSTCOPY_REVIEW_TOKEN
              valueFrom:
                secretKeyRef: {{ toJson . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnvFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- range $name, $port := $own.ports }}
            - {name: {{ $name }}, containerPort: {{ int $port }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $own.probed }}}
            {{- toYaml .Values.livenessProbe | nindent 12 }}
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $own.probed }}}
            {{- toYaml .Values.readinessProbe | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          resources:
            {{- $own.resources | nindent 12 }}
          volumeMounts:
            - {name: state, mountPath: /var/lib/firstcopy}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/firstcopy/config, readOnly: true}
            {{- if $secretFiles }}
            - {name: secrets, mountPath: /etc/firstcopy/secrets, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if not $own.persistence.enabled }}
        - {name: state, emptyDir: {}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: {{ include "firstcopy.fullname" . | quote }}}
        {{- with $secretFiles }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- trim . | nindent 14 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if $own.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: state
        labels:
          {{- toYaml $selector | nindent 10 }}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $own.persistence.size }}}
  {{- end }}
{{- end }}
{{- end -}}
