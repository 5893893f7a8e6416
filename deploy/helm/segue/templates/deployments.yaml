{{- range $role := list "consumer" "manager" "scorer" }}
{{- $service := index $.Values $role }}
{{- $selector := include "segue.selector" (list $ $role) }}
{{- $scheme := include "segue.scheme" $ | upper }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "segue.name" $ }}-{{ $role }}
  labels: {{- $selector | nindent 4 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $service) }}
  replicas: {{ $service.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        checksum/settings: {{ toYaml $.Values.settings | sha256sum | quote }}
        {{- with $service.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      # The variables that describe Services would also start with SEGUE_.
      enableServiceLinks: false
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      {{- with pick $service "nodeSelector" "tolerations" "affinity" }}{{ toYaml . | nindent 6 }}{{ end }}
      containers:
        - name: {{ $role }}
          image: "{{ required "set image.repository to where you pushed the image" $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $role }}, --config, /etc/segue/settings/segue.yaml]
          {{- with $.Values.secretName }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if eq $role "scorer" }}
            - {name: grpc, containerPort: 50051}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $role "scorer" }}
          # Goes on answering until the Service has stopped sending calls here.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{- toYaml $service.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/segue/settings, readOnly: true}
            {{- if $.Values.filesSecretName }}
            - {name: files, mountPath: /etc/segue/files, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ include "segue.name" $ }}}
        {{- with $.Values.filesSecretName }}
        - name: files
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "segue.name" $ }}-{{ $role }}
  labels: {{- $selector | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
