resources:
  - web.yaml
  - ingress.yaml
