apiVersion: v1
kind: Service
metadata:
  name: {{ include "segue.name" . }}
  labels: {{- include "segue.selector" (list . "scorer") | nindent 4 }}
spec:
  selector: {{- include "segue.selector" (list . "scorer") | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: http, port: 8080, targetPort: http}
---
# Lists every ready scorer, for clients that spread their calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "segue.name" . }}-scorers
  labels: {{- include "segue.selector" (list . "scorer") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "segue.selector" (list . "scorer") | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
