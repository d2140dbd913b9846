# Training jobs write here, and every replica reads, so it needs storage that nodes can share.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ensemblist-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
