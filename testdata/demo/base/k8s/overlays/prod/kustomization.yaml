namespace: shop-prod
resources:
  - ../../base
images:
  - name: registry.example.com/shop/web
    newTag: 1.4.0
