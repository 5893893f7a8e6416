{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "segue.name" . }}-metrics
  labels: {{- include "segue.selector" (list . "metrics") | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "segue.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "segue.name" . }}
  labels: {{- include "segue.labels" . | nindent 4 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "segue.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: http
      scheme: {{ include "segue.scheme" . }}
      interval: {{ $monitoring.interval }}
      # The alert rules merge the instances of one deployment, which must differ by instance and pod alone.
      relabelings:
        - {action: labeldrop, regex: container}
      {{- with .Values.secretName }}
      authorization:
        credentials: {name: {{ quote . }}, key: {{ quote $monitoring.tokenKey }}}
      {{- end }}
      {{- with $monitoring.tlsConfig }}
      tlsConfig: {{ toJson . }}
      {{- end }}
{{- end }}
{{- with $monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "segue.name" $ }}
  labels: {{- include "segue.labels" $ | nindent 4 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- . | nindent 2 }}
{{- end }}
