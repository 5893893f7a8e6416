{{- define "segue.name" -}}
{{- ternary .Release.Name (printf "%s-segue" .Release.Name) (contains "segue" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "segue.labels" -}}
app.kubernetes.io/name: segue
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes a list of the root context and a service's name. */}}
{{- define "segue.selector" -}}
{{ include "segue.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "segue.scheme" -}}
{{- if dig "tls" "certificate_file" "" .Values.settings }}https{{ else }}http{{ end -}}
{{- end -}}
