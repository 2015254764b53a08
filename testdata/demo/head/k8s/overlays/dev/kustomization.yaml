namespace: shop-dev
resources:
  - ../../base
images:
  - name: registry.example.com/shop/web
    newTag: 1.5.0
