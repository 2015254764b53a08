package verify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/planreview/planreview/internal/model"
)

const (
	// retryPause is short and steady, where client-go's informers back off for up to half a minute.
	retryPause  = 400 * time.Millisecond
	listTimeout = 20 * time.Second
	// settling is how long a server that has just restarted may refuse everyone, while it loads its roles.
	settling = 15 * time.Second

	absent  = "it does not exist yet"
	unasked = "the cluster has not answered yet"
)

// collection is the objects of one kind in one namespace, which one watch serves.
type collection struct {
	kind      kind
	namespace string
}

// news is what a watch learns: a whole list, one event, or a failure.
type news struct {
	collection
	list  *unstructured.UnstructuredList
	event watch.Event
	err   error
}

type contents struct {
	objects map[string]model.Node
	// trouble says why the objects are not known, and is "" while they are.
	trouble string
	// denied and unserved are the troubles that waiting may never end.
	denied, unserved bool
}

// watcher mirrors the collections that it is asked about. Only the goroutine that reads its news may use it.
type watcher struct {
	*Cluster
	start  func(collection)
	news   chan news
	mirror map[collection]*contents
	// needed holds the collections without which there is no result.
	needed map[collection]bool
	// answered is set once the cluster has, and lastOutage is when it last failed to.
	answered   bool
	lastOutage time.Time
}

func newWatcher(ctx context.Context, c *Cluster) *watcher {
	w := &watcher{Cluster: c, news: make(chan news, 256), mirror: map[collection]*contents{}, needed: map[collection]bool{}}
	w.start = func(of collection) { go w.follow(ctx, of) }
	return w
}

// list returns a collection by name. Being forbidden to read it ends the wait.
func (w *watcher) list(k kind, namespace string) (objects map[string]model.Node, trouble string) {
	w.needed[collection{k, namespace}] = true
	c := w.peek(k, namespace)
	return c.objects, c.trouble
}

// peek returns a collection that may be forbidden, and starts to watch it the first time.
func (w *watcher) peek(k kind, namespace string) *contents {
	of := collection{k, namespace}
	if w.mirror[of] == nil {
		w.mirror[of] = &contents{trouble: unasked}
		w.start(of)
	}
	return w.mirror[of]
}

// get returns an object, or says why there is none.
func (w *watcher) get(r ref) (o model.Node, missing string) {
	objects, trouble := w.list(r.kind, r.namespace)
	if o = objects[r.name]; trouble == "" && !o.Exists() {
		return o, absent
	}
	return o, trouble
}

// follow lists and watches a collection until the context ends, starting over whenever the watch drops.
func (w *watcher) follow(ctx context.Context, of collection) {
	tell := func(n news) {
		n.collection = of
		select {
		case w.news <- n:
		case <-ctx.Done():
		}
	}
	for allowed := time.Now(); ctx.Err() == nil; {
		var err error
		for version := range strings.FieldsSeq(of.kind.versions) {
			if err = w.listAndWatch(ctx, of, version, tell); !apierrors.IsNotFound(err) {
				break
			}
		}
		if err != nil && ctx.Err() == nil {
			tell(news{err: err})
		}
		pause := retryPause
		if !apierrors.IsForbidden(err) {
			allowed = time.Now()
		} else if time.Since(allowed) > settling {
			pause = settling // A refusal that lasts should not fill the audit log.
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (w *watcher) listAndWatch(ctx context.Context, of collection, version string, tell func(news)) error {
	api := w.client.Resource(schema.GroupVersionResource{Group: of.kind.group, Version: version, Resource: of.kind.resource}).Namespace(of.namespace)
	limited, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := api.List(limited, metav1.ListOptions{})
	if err != nil {
		return err
	}
	tell(news{list: list})
	stream, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		if event.Type == watch.Error {
			break
		}
		tell(news{event: event})
	}
	return errDropped
}

var errDropped = errors.New("the watch ended")

// hear applies news. An error is one that waiting will not cure.
func (w *watcher) hear(n news) error {
	c := w.mirror[n.collection]
	if n.err != nil {
		return w.fail(n, c)
	}
	if n.list != nil {
		w.answered, *c = true, contents{objects: map[string]model.Node{}}
		for _, item := range n.list.Items {
			c.put(&item)
		}
	} else if item, ok := n.event.Object.(*unstructured.Unstructured); ok && n.event.Type == watch.Deleted {
		delete(c.objects, item.GetName())
	} else if ok {
		c.put(item)
	}
	return nil
}

func (c *contents) put(item *unstructured.Unstructured) {
	item.SetManagedFields(nil)
	c.objects[item.GetName()] = model.Node{Value: item.Object}
}

func (w *watcher) fail(n news, c *contents) error {
	var status apierrors.APIStatus
	cause := n.err
	if inner, ok := errors.AsType[*url.Error](cause); ok {
		cause = inner.Err
	}
	switch settled := time.Since(w.lastOutage) > settling; {
	case errors.Is(n.err, errDropped):
		// What it holds is a moment old at worst, and the next list says whether the server is gone.
		w.lastOutage = time.Now()
	case apierrors.IsUnauthorized(n.err) && settled:
		return fmt.Errorf("context %q is unauthorized: the cluster does not accept its credentials. Log in again, or choose another with `--context`", w.context)
	case apierrors.IsForbidden(n.err) && !w.needed[n.collection] && (settled || c.denied || c.trouble == ""):
		// Where only watching is forbidden, the last list stands until the next.
		if c.trouble != "" {
			*c = contents{trouble: "the cluster refuses to list " + n.kind.resource, denied: true}
		}
	case apierrors.IsForbidden(n.err) && settled:
		return fmt.Errorf("context %q is forbidden: %w. It needs `list` and `watch` on %s in namespace %s", w.context, cause, n.kind.resource, n.namespace)
	case apierrors.IsUnauthorized(n.err) || apierrors.IsForbidden(n.err):
		*c = contents{trouble: "the cluster refuses to list " + n.kind.resource}
	case apierrors.IsNotFound(n.err):
		w.answered, *c = true, contents{trouble: "the cluster does not serve " + n.kind.resource + " yet", unserved: true}
	case !w.answered && !errors.As(n.err, &status):
		return fmt.Errorf("cannot reach the cluster of context %q: %w. Check `--context` and KUBECONFIG", w.context, cause)
	default:
		w.lastOutage, *c = time.Now(), contents{trouble: fmt.Sprintf("the cluster does not answer (%v)", cause)}
	}
	return nil
}
