# The Secret hmmd, with the entry api-keys, is yours to create: see docs/running.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: hmmd
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
