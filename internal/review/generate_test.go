package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/planreview/planreview/internal/policy"
)

// sharedTree returns the files of one of the trees that the end-to-end cases start from.
func sharedTree(t testing.TB, name string) policy.Files {
	t.Helper()
	archive, err := txtar.ParseFile("../../testdata/trees/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := policy.Files{}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	return files
}

// monorepo returns apps with a dev and a prod overlay each, all of which use one component.
func monorepo(t testing.TB, apps int) policy.Files {
	t.Helper()
	files := policy.Files{"common/kustomization.yaml": []byte("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {owner: platform}\n")}
	for name, data := range sharedTree(t, "shop") {
		inside, isManifest := strings.CutPrefix(name, "k8s/")
		if strings.HasPrefix(inside, "overlays/") && strings.HasSuffix(inside, "kustomization.yaml") {
			data = append(data[:len(data):len(data)], "components:\n  - ../../../../common\n"...)
		}
		for app := range apps {
			if isManifest {
				files[fmt.Sprintf("apps/app%d/%s", app, inside)] = []byte(strings.ReplaceAll(string(data), "shop", fmt.Sprint("app", app)))
			}
		}
	}
	return files
}

// edited returns the files with one text replaced in one of them.
func edited(t testing.TB, files policy.Files, name, old, replacement string) policy.Files {
	t.Helper()
	if !strings.Contains(string(files[name]), old) {
		t.Fatalf("%s lacks %q", name, old)
	}
	return files.With(policy.Files{name: []byte(strings.ReplaceAll(string(files[name]), old, replacement))})
}
