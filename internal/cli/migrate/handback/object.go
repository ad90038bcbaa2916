package handback

import (
	"encoding/json"
	"fmt"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// item is one object.
type item struct {
	fleet          *fleet
	stored, wanted *migrate.Object
	record         *record.Record

	stops    migrate.Stops
	warnings []string
}

// typed lets a function edit the object as its Go type. Only what it changes reaches the stored form.
func typed[T any](complete func(*item, *T)) func(*item) error {
	return func(i *item) error {
		obj, err := manifest.As[T](i.stored)
		if err != nil {
			return err
		}
		before, _ := json.Marshal(obj) // these came from JSON
		complete(i, obj)
		after, _ := json.Marshal(obj)
		stored, _ := json.Marshal(i.stored)

		patch, err := jsonpatch.CreateMergePatch(before, after)
		if err != nil {
			return err
		}
		wanted, err := jsonpatch.MergePatch(stored, patch)
		if err != nil {
			return err
		}
		return i.wanted.UnmarshalJSON(wanted)
	}
}

func (i *item) changed() bool { return !reflect.DeepEqual(i.stored.Object, i.wanted.Object) }

// clusterKey names the Cluster that the object belongs to.
func (i *item) clusterKey() client.ObjectKey {
	return client.ObjectKey{Namespace: i.stored.GetNamespace(), Name: capi.ClusterName(i.stored)}
}

// stop and warn continue a sentence that begins with the object's name.
func (i *item) stop(remedy, format string, args ...any) {
	i.stops = append(i.stops, migrate.Stop{Problem: i.sentence(format, args...), Remedy: remedy})
}

func (i *item) warn(format string, args ...any) {
	i.warnings = append(i.warnings, i.sentence(format, args...))
}

func (i *item) sentence(format string, args ...any) string {
	return migrate.Label(i.stored) + " " + fmt.Sprintf(format, args...)
}
