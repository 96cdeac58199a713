# kubectl apply --kustomize deploy/kubernetes. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: agent-build
resources:
  - namespace.yml
  - server.yml
  # They need PostgreSQL, and the App in a Secret.
  # - workers.yml
images:
  - {name: agent-build, newName: REGISTRY/agent-build, newTag: TAG}
configMapGenerator:
  - {name: settings, files: [config.yml]}
