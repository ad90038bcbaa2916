package record

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Head is the part of a record that indexes and watches find objects by.
type Head struct {
	HasPlace bool
	Cluster  string
	Identity Ref
	// Keys has the keys of the resources' IDs, and of all their ancestors.
	Keys []string
}

// heads caches the results of HeadOf, because one event goes through many indexes and watches.
var heads = lru.New(128)

// HeadOf returns the Head of the record that Read would return.
func HeadOf(obj metav1.Object) Head {
	key := [...]string{obj.GetNamespace(), obj.GetName(), obj.GetAnnotations()[infrav1.RecordAnnotation]}
	known, _ := heads.Get(key)
	head, ok := known.(Head)
	if !ok {
		r, _ := Read(obj) // one that cannot be read is empty
		head = Head{HasPlace: r.HasPlace(), Cluster: r.Cluster(), Identity: r.Identity(), Keys: r.keys()}
		heads.Add(key, head)
	}
	return head
}

func (r *Record) keys() []string {
	var keys []string
	for _, entry := range r.entries {
		for id := entry.ID; id != ""; id = id.Parent() {
			keys = append(keys, id.Key())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
