{{- with .Values.scorer.autoscaling }}
{{- if .enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "segue.name" $ }}-scorer
  labels: {{- include "segue.selector" (list $ "scorer") | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "segue.name" $ }}-scorer}
  minReplicas: {{ $.Values.scorer.replicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuUtilization }}}
{{- end }}
{{- end }}
