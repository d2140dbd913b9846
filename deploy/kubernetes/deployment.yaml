apiVersion: apps/v1
kind: Deployment
metadata:
  name: ensemblist
spec:
  # The autoscaler owns the number of replicas, which is at least two.
  selector:
    matchLabels: { app.kubernetes.io/name: ensemblist }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ensemblist }
    spec:
      # Kubernetes would otherwise set ENSEMBLIST_PORT to the Service's address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The pause before stopping, and then the service's 25 s to drain.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: ensemblist }
      containers:
        - name: serve
          image: ensemblist
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - { name: ENSEMBLIST_API_KEY_FILE, value: /etc/ensemblist/api-key }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            timeoutSeconds: 5
          lifecycle:
            # Requests keep arriving until every node has heard that the pod is going.
            preStop:
              exec: { command: [sleep, "5"] }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
            - { name: key, mountPath: /etc/ensemblist, readOnly: true }
            - { name: counters, mountPath: /tmp }
      volumes:
        - name: models
          persistentVolumeClaim: { claimName: ensemblist-models, readOnly: true }
        - name: key
          secret: { secretName: ensemblist }
        - name: counters
          emptyDir: { medium: Memory, sizeLimit: 128Mi }
