package review

import (
	"fmt"
	"strings"

	"github.com/planreview/planreview/internal/policy"
)

const smallApp = `apiVersion: apps/v1
kind: Deployment
metadata: {name: APP}
spec:
  selector: {matchLabels: {app: APP}}
  template:
    metadata: {labels: {app: APP}}
    spec:
      containers:
        - name: APP
          image: registry.example.com/APP:TAG
          ports: [{containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: APP}
spec:
  selector: {app: APP}
  ports: [{port: 8080}]
`

const smallDeployer = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: APP, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps/APP
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {VERSION: TAG}}
`

func filled(template string, app int, tag string) []byte {
	return []byte(strings.NewReplacer("APP", fmt.Sprint("a", app), "TAG", tag).Replace(template))
}

// flatFolder returns one folder with a file for each app.
func flatFolder(apps int, tag string) policy.Files {
	files := policy.Files{}
	for app := range apps {
		files[fmt.Sprintf("k8s/a%d.yaml", app)] = filled(smallApp, app, tag)
	}
	return files
}

// longOverlay lists each file of a flat folder in a kustomization.
func longOverlay(apps int) policy.Files {
	list := []byte("namespace: shop\nresources:\n")
	for app := range apps {
		list = fmt.Appendf(list, "  - a%d.yaml\n", app)
	}
	return flatFolder(apps, "1.4.0").With(policy.Files{"k8s/kustomization.yaml": list})
}

// fleet returns clusters that each deploy all the apps through Flux, and give each its tag.
func fleet(clusters, apps int) policy.Files {
	files := policy.Files{}
	for app := range apps {
		files[fmt.Sprintf("apps/a%d/app.yaml", app)] = filled(smallApp, app, "${VERSION}")
		for cluster := range clusters {
			files[fmt.Sprintf("clusters/c%d/a%d.yaml", cluster, app)] = filled(smallDeployer, app, "1.4.0")
		}
	}
	return files
}
