apiVersion: apps/v1
kind: Deployment
metadata:
  name: hmmd
spec:
  replicas: null # the autoscaler's to set
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      containers:
        - name: hmmd
          env:
            - name: HMMD_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: hmmd
                  key: database-url
          volumeMounts: null
      volumes: null
