{{- $_ := required "set settings.kafka.brokers to your Kafka brokers" .Values.settings.kafka.brokers }}
{{- if not (or .Values.secretName (dig "auth" "allow_unauthenticated" false .Values.settings)) }}
{{- fail "set secretName to a Secret that holds SEGUE_AUTH_ADMIN_TOKENS and SEGUE_AUTH_READ_TOKENS" }}
{{- end }}
{{- if dig "tls" "client_ca_file" "" .Values.settings }}
{{- fail "Kubernetes' probes cannot present a client certificate: use tokens in place of settings.tls.client_ca_file" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "segue.name" . }}
  labels: {{- include "segue.labels" . | nindent 4 }}
data:
  segue.yaml: | {{- toYaml .Values.settings | nindent 4 }}
