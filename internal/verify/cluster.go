package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl accepts this kind of user too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// Access holds kubectl's flags for choosing a cluster. Each may be empty.
type Access struct{ Kubeconfig, Context, Namespace string }

// Cluster is a client with its context's name and namespace.
type Cluster struct {
	client             dynamic.Interface
	context, namespace string
}

// Connect reads the kubeconfig as kubectl does, or else the pod's service account. It makes no request.
func Connect(access Access) (*Cluster, error) {
	// client-go would log each dropped watch to stderr.
	klog.SetLogger(logr.Discard())
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = access.Kubeconfig, nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: access.Context}
	overrides.Context.Namespace = access.Namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	raw, err := loader.RawConfig()
	if err != nil {
		// The parser's error can quote the file, and so a token.
		return nil, fmt.Errorf("cannot read the kubeconfig %s. Check that it exists and that `kubectl config view` accepts it",
			strings.Join(rules.GetLoadingPrecedence(), " or "))
	}
	name := cmp.Or(access.Context, raw.CurrentContext)
	if name != "" && raw.Contexts[name] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q. It has: %s", name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(raw.Contexts)), ", "), "none"))
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured. Set KUBECONFIG, or choose one of its contexts with `--context`")
	} else if err != nil {
		return nil, fmt.Errorf("context %q cannot be used: %w", name, err)
	}
	// The watcher paces itself, and a limit here would delay the first look at many namespaces.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "planreview", rest.NoWarnings{}
	c := &Cluster{context: cmp.Or(name, "in-cluster")}
	if c.client, err = dynamic.NewForConfig(config); err == nil {
		c.namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("context %q cannot be used: %w", c.context, err)
	}
	return c, nil
}
