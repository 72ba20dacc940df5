apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hmmd
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
