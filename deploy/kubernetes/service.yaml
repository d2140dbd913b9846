apiVersion: v1
kind: Service
metadata:
  name: ensemblist
spec:
  selector: { app.kubernetes.io/name: ensemblist }
  ports:
    - { name: http, port: 80, targetPort: http }
