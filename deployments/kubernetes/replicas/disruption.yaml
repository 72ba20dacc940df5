apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hmmd
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hmmd
