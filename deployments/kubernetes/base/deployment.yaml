apiVersion: apps/v1
kind: Deployment
metadata:
  name: hmmd
spec:
  # One process holds the data file, so the old pod must end before the new one starts.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      terminationGracePeriodSeconds: 25 # longer than HMMD_GRACE
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables could be taken for settings
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hmmd
          image: hmmd
          env:
            - name: HMMD_API_KEYS
              valueFrom:
                secretKeyRef:
                  name: hmmd
                  key: api-keys
            - name: HMMD_GRACE
              value: 20s
          ports:
            - name: http
              containerPort: 8080
          # The workers follow the limit on CPU, and the memory budget the limit on memory.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe: # five minutes to read the data file
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: hmmd
