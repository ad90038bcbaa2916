package handback

import (
	"encoding/json"
	"fmt"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
)

// objectPlan says how one object must change for CAPZ, and what stands in the way.
type objectPlan struct {
	state          *state
	stored, wanted *migrate.Object
	record         *record.Record

	stops    migrate.Stops
	warnings []string
}

func (s *state) planObject(obj *migrate.Object) (*objectPlan, error) {
	r, err := record.Read(obj)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", migrate.Label(obj), err)
	}
	p := &objectPlan{state: s, stored: obj, wanted: obj.DeepCopy(), record: r}
	if complete := completers[obj.GetKind()]; complete != nil {
		if err := complete(p); err != nil {
			return nil, fmt.Errorf("%s: %w", migrate.Label(obj), err)
		}
	}
	fitCAPZSchema(p.wanted)
	p.checkSchema()
	p.warnOfShortRecord()
	p.warnOfUnappliedSpec()
	if policy, _ := claims.PolicyOf(obj); claims.KeepsAll(obj) || policy == infrav1.DeletionPolicyKeepGroup {
		p.stop(
			"protect the resources with a lock in Azure, and remove the annotation "+infrav1.DeletionPolicyAnnotation,
			"has the deletion policy %q, which CAPZ would ignore",
			obj.GetAnnotations()[infrav1.DeletionPolicyAnnotation])
	}
	return p, nil
}

// typed makes a completer of a function that edits the object as its Go type. Only the fields that it changes reach
// the wanted object, so those that the Go type lacks survive.
func typed[T any](complete func(*objectPlan, *T)) func(*objectPlan) error {
	return func(p *objectPlan) error {
		obj, err := manifest.As[T](p.stored)
		if err != nil {
			return err
		}
		before, _ := json.Marshal(obj) // All three were decoded from JSON.
		complete(p, obj)
		after, _ := json.Marshal(obj)
		stored, _ := json.Marshal(p.stored)

		patch, err := jsonpatch.CreateMergePatch(before, after)
		if err != nil {
			return err
		}
		wanted, err := jsonpatch.MergePatch(stored, patch)
		if err != nil {
			return err
		}
		return p.wanted.UnmarshalJSON(wanted)
	}
}

func (p *objectPlan) changed() bool { return !reflect.DeepEqual(p.stored.Object, p.wanted.Object) }

// clusterKey names the Cluster that the object belongs to.
func (p *objectPlan) clusterKey() client.ObjectKey {
	return client.ObjectKey{Namespace: p.stored.GetNamespace(), Name: capi.ClusterName(p.stored)}
}

// stop adds a stop. As for warn, the format continues a sentence that begins with the object's name.
func (p *objectPlan) stop(remedy, format string, args ...any) {
	p.stops = append(p.stops, migrate.Stop{Problem: p.sentence(format, args...), Remedy: remedy})
}

func (p *objectPlan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, p.sentence(format, args...))
}

func (p *objectPlan) sentence(format string, args ...any) string {
	return migrate.Label(p.stored) + " " + fmt.Sprintf(format, args...)
}
