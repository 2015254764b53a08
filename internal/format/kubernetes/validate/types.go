package validate

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"strings"
	"sync"
)

// typeLayout is what reflection says of one of Kubernetes' Go types.
type typeLayout struct {
	// name is its key in the tables.
	name string
	// fields holds a struct's fields by their JSON names, those of the inlined structs included.
	fields        map[string]reflect.Type
	inlined       []reflect.Type
	decodesItself bool
}

var layouts sync.Map

func layoutOf(t reflect.Type) *typeLayout {
	if cached, ok := layouts.Load(t); ok {
		l, _ := cached.(*typeLayout)
		return l
	}
	l := &typeLayout{name: path.Base(path.Dir(t.PkgPath())) + "." + t.Name(), decodesItself: reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())}
	if t.Kind() == reflect.Struct {
		l.fields = map[string]reflect.Type{}
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				l.fields[name] = f.Type
			} else if f.Anonymous {
				maps.Copy(l.fields, fieldsOf(f.Type))
				l.inlined = append(l.inlined, f.Type)
			}
		}
	}
	layouts.Store(t, l)
	return l
}

// fieldsOf returns the fields of a struct, or of the structs in a list.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	for t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	if t == nil {
		return nil
	}
	return layoutOf(t).fields
}
