{{/* The input topics, with commas between them. */}}
{{- define "firstcopy.inputs" -}}
{{- $inputs := join "," .Values.input | nospace | splitList "," | compact | uniq -}}
{{- required "Set input to the topic to read." (join "," $inputs) -}}
{{- end -}}

{{- define "firstcopy.group" -}}
{{- .Values.group | default (printf "firstcopy-%s" (include "firstcopy.inputs" .)) -}}
{{- end -}}

{{/* Takes (list $ PORT). */}}
{{- define "firstcopy.address" -}}
{{- $host := (first .).Values.listenHost -}}
{{- ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ int (last .) -}}
{{- end -}}

{{/* The file for --config. */}}
{{- define "firstcopy.config" -}}
{{- $config := dict -}}
{{- range $name, $value := .Values.settings -}}
{{- $_ := set $config (replace "-" "_" $name) $value -}}
{{- end -}}
{{- /* Helm reads a bare `on` or `off` as a boolean. */ -}}
{{- range $name, $value := pick $config "boilerplate" "stories" -}}
{{- if kindIs "bool" $value }}{{ $_ := set $config $name (ternary "on" "off" $value) }}{{ end -}}
{{- end -}}
{{- $_ := set $config "input" (include "firstcopy.inputs" .) -}}
{{- $_ = set $config "group" (include "firstcopy.group" .) -}}
{{- $_ = set $config "shards" (int .Values.shards) -}}
{{- $_ = set $config "memory" .Values.memory -}}
{{- $_ = set $config "state_dir" "/var/lib/firstcopy/state" -}}
{{- $_ = set $config "listen" (include "firstcopy.address" (list . .Values.metricsPort)) -}}
{{- with .Values.kafka.bootstrapServers -}}
{{- $_ = set $config "bootstrap_servers" (join "," .) -}}
{{- end -}}
{{- with include "firstcopy.kafkaOptions" . | fromYaml -}}
{{- $_ = set $config "kafka_option" . -}}
{{- end -}}
{{- if .Values.kafka.configSecret.name -}}
{{- $_ = set $config "kafka_config" "/etc/firstcopy/secrets/kafka.properties" -}}
{{- end -}}
{{- if .Values.check.enabled -}}
{{- $_ = set $config "check_listen" (include "firstcopy.address" (list . .Values.check.port)) -}}
{{- end -}}
{{- include "firstcopy.refuse" (list . $config) -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Flags, and not the shared file, so that changing one does not roll the service. */}}
{{- define "firstcopy.reviewArguments" -}}
{{- $review := .Values.review -}}
- review
- {{ printf "--listen=%s" (include "firstcopy.address" (list . $review.port)) | quote }}
- --database=/var/lib/firstcopy/review.sqlite
{{- range $scope, $version := $review.tokenVersions }}
- {{ printf "--token-version=%s=%d" $scope (int $version) | replace "$" "$$" | quote }}
{{- end }}
{{- with $review.link }}
- {{ printf "--link=%s" . | quote }}
{{- end }}
{{- with $review.userHeader }}
- {{ printf "--user-header=%s" . | quote }}
{{- end }}
{{- with $review.allowOrigins }}
- {{ printf "--allow-origin=%s" (join "," .) | quote }}
{{- range until (int $.Values.shards) }}
- --check-url={{ include "firstcopy.checkUrl" (list $ .) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "firstcopy.kafkaOptions" -}}
{{- $options := dict -}}
{{- $tls := .Values.kafka.tls -}}
{{- $sasl := .Values.kafka.sasl -}}
{{- $encrypted := or $tls.enabled $tls.caSecret.name $tls.clientSecret.name (eq $sasl.mechanism "AWS_MSK_IAM") -}}
{{- if $sasl.mechanism -}}
{{- $_ := set $options "security.protocol" (ternary "SASL_PLAINTEXT" "SASL_SSL" (not $encrypted)) -}}
{{- $_ = set $options "sasl.mechanism" $sasl.mechanism -}}
{{- else if $encrypted -}}
{{- $_ := set $options "security.protocol" "SSL" -}}
{{- end -}}
{{- with $sasl.username }}{{ $_ := set $options "sasl.username" . }}{{ end -}}
{{- if $tls.caSecret.name -}}
{{- $_ := set $options "ssl.ca.location" "/etc/firstcopy/secrets/ca.crt" -}}
{{- end -}}
{{- if $tls.clientSecret.name -}}
{{- $_ := set $options "ssl.certificate.location" "/etc/firstcopy/secrets/client.crt" -}}
{{- $_ = set $options "ssl.key.location" "/etc/firstcopy/secrets/client.key" -}}
{{- end -}}
{{- include "firstcopy.strings" (mergeOverwrite $options .Values.kafka.options) -}}
{{- end -}}

{{/* The sources of the projected volume at /etc/firstcopy/secrets. */}}
{{- define "firstcopy.secretFiles" -}}
{{- with .Values.kafka.tls.caSecret }}{{ if .name }}
- secret:
    name: {{ quote .name }}
    items: [{key: {{ quote .key }}, path: ca.crt}]
{{- end }}{{ end }}
{{- with .Values.kafka.tls.clientSecret }}{{ if .name }}
- secret:
    name: {{ quote .name }}
    items:
      - {key: {{ quote .certificateKey }}, path: client.crt}
      - {key: {{ quote .privateKeyKey }}, path: client.key}
{{- end }}{{ end }}
{{- with .Values.kafka.configSecret }}{{ if .name }}
- secret:
    name: {{ quote .name }}
    items: [{key: {{ quote .key }}, path: kafka.properties}]
{{- end }}{{ end }}
{{- end -}}

{{/* A quantity such as 1.5Gi or 800M, in mebibytes. */}}
{{- define "firstcopy.mebibytes" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $quantity := toString . | trimSuffix "B" -}}
{{- $unit := regexFind "[A-Za-z]*$" $quantity -}}
{{- divf (mulf (trimSuffix $unit $quantity) (get $units $unit)) 1048576 | ceil | int -}}
{{- end -}}

{{- define "firstcopy.resources" -}}
{{- $memory := include "firstcopy.mebibytes" .Values.memory | int -}}
{{- $resources := deepCopy (.Values.resources | default dict) -}}
{{- /* The margin is for the compiler, on a pod's first start, and then for the page cache. */ -}}
{{- $limit := dig "limits" "memory" (printf "%dMi" (add $memory 512)) $resources -}}
{{- if lt (include "firstcopy.mebibytes" $limit | int) (add $memory 256) -}}
{{- fail (printf "resources.limits.memory (%v) must be at least 256Mi above memory (%s), or the pod would be killed. Set memory alone, and the limit follows." $limit .Values.memory) -}}
{{- end -}}
{{- $requested := dig "requests" "memory" $limit $resources -}}
{{- if gt (include "firstcopy.mebibytes" $requested | int) (include "firstcopy.mebibytes" $limit | int) -}}
{{- fail (printf "resources.requests.memory (%v) is above the limit (%v). Raise memory, and both follow." $requested $limit) -}}
{{- end -}}
{{- toYaml (merge $resources (dict "limits" (dict "memory" $limit) "requests" (dict "memory" $limit))) -}}
{{- end -}}

{{/* Takes (list $ CONFIG). Fails now for what would otherwise fail later, in a pod's log. */}}
{{- define "firstcopy.refuse" -}}
{{- $values := (first .).Values -}}
{{- $config := last . -}}
{{- $sasl := $values.kafka.sasl -}}
{{- if not (or $values.kafka.bootstrapServers $values.kafka.configSecret.name) -}}
{{- fail "Set kafka.bootstrapServers to HOST:PORT." -}}
{{- end -}}
{{- if and (contains "," $config.input) (not (and $values.group $config.clean $config.duplicates $config.dead_letter)) -}}
{{- fail "Several inputs give no default names. Set group, settings.clean, settings.duplicates and settings.dead_letter." -}}
{{- end -}}
{{- $inputs := splitList "," $config.input -}}
{{- $scoped := 0 -}}
{{- range $inputs -}}
{{- if or $config.scope (dig . "scope" "" ($config.inputs | default dict)) }}{{ $scoped = add1 $scoped }}{{ end -}}
{{- end -}}
{{- range $name, $_ := $config.inputs -}}
{{- if not (has $name $inputs) -}}
{{- fail (printf "settings.inputs names %s, which is not in input." $name) -}}
{{- end -}}
{{- end -}}
{{- if and $config.scopes (not $scoped) -}}
{{- fail "settings.scopes needs settings.scope, the field that holds an event's scope." -}}
{{- end -}}
{{- if and (gt $config.shards 1) (lt $scoped (len $inputs)) -}}
{{- fail "shards needs settings.scope: shards never compare their events, so without a scope they would miss copies." -}}
{{- end -}}
{{- if and $config.set_aside (ne (toString $config.stories) "on") -}}
{{- fail "settings.set_aside needs settings.stories: on." -}}
{{- end -}}
{{- if and $values.check.enabled (not $values.check.tokenSecret.name) -}}
{{- fail "check.enabled needs a bearer token. Set check.tokenSecret.name to an existing Secret." -}}
{{- end -}}
{{- if and $values.check.enabled (eq (int $values.check.port) (int $values.metricsPort)) -}}
{{- fail "check.port must differ from metricsPort." -}}
{{- end -}}
{{- if and ($values.review).enabled (not $values.review.tokenSecret.name) -}}
{{- fail "review.enabled needs a token. Set review.tokenSecret.name to an existing Secret." -}}
{{- end -}}
{{- if and ($values.review).enabled $values.review.allowOrigins (not $values.check.enabled) -}}
{{- fail "review.allowOrigins needs check.enabled, since the script for editors asks the service." -}}
{{- end -}}
{{- if and (or $sasl.username $sasl.passwordSecret.name) (not $sasl.mechanism) -}}
{{- fail "Set kafka.sasl.mechanism, or the user name and password would go unused." -}}
{{- end -}}
{{- range $name, $_ := $values.kafka.options -}}
{{- if regexMatch "(password|passphrase|secret|key\\.pem|jaas\\.config)$" $name -}}
{{- fail (printf "kafka.options would put %s in a ConfigMap. Use kafka.sasl.passwordSecret or kafka.configSecret." $name) -}}
{{- end -}}
{{- end -}}
{{- range append (values ($config.inputs | default dict)) $config -}}
{{- if regexMatch "://[^/]*@" (toString (or .schema_registry (get . "schema-registry"))) -}}
{{- fail "schema_registry would put a password in a ConfigMap. Set FIRSTCOPY_SCHEMA_REGISTRY from a Secret, with extraEnv." -}}
{{- end -}}
{{- end -}}
{{- end -}}
