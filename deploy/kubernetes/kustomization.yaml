# kubectl create secret generic ensemblist --from-literal=api-key="$(openssl rand -hex 32)"
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [registry.yaml, deployment.yaml, service.yaml, scaling.yaml]
images:
  # Add `newName`, with the place that you pushed the serving image to.
  - name: ensemblist
    newTag: 0.1.0
