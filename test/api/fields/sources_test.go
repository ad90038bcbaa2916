package fields_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// A source yields documents, of which one must have a case's value. In a path, a list's items go by name or index.
type source func(*fixture.Fixture) []azuresim.Resource

// sent is the body of each accepted PUT or PATCH to an ID with this ending, with the request's "id" and "host" added.
func sent(ending string) source {
	return func(s *fixture.Fixture) (bodies []azuresim.Resource) {
		for _, r := range s.Azure.Writes(s.Subscription) {
			if r.Body != nil && r.Status < http.StatusMultipleChoices &&
				strings.HasSuffix(strings.ToLower(r.ID), "/"+strings.ToLower(ending)) {
				body := maps.Clone(r.Body)
				body["id"] = r.ID
				body["host"] = r.Host
				bodies = append(bodies, body)
			}
		}
		return bodies
	}
}

// written has a key for the last part of each ID that was written to, to show that something was not.
func written(s *fixture.Fixture) []azuresim.Resource {
	names := azuresim.Resource{}
	for _, id := range s.Azure.Writes(s.Subscription).IDs() {
		names[id[strings.LastIndex(id, "/")+1:]] = true
	}
	return []azuresim.Resource{names}
}

// stored is one of capaz's objects.
func stored(kind, name string) source {
	return func(s *fixture.Fixture) []azuresim.Resource {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
		if s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, object) != nil {
			return nil
		}
		return []azuresim.Resource{plain(object.Object)}
	}
}

// condition is one condition of an object.
func condition(kind, name, conditionType string) source {
	return func(s *fixture.Fixture) (found []azuresim.Resource) {
		for _, object := range stored(kind, name)(s) {
			for _, c := range object.Items("status.conditions") {
				if c.Text("type") == conditionType {
					found = append(found, c)
				}
			}
		}
		return found
	}
}

// azureJSON is the cloud provider's configuration for a machine or template.
func azureJSON(name string) source {
	return func(s *fixture.Fixture) []azuresim.Resource {
		var secret corev1.Secret
		var config azuresim.Resource
		if s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name + "-azure-json"}, &secret) != nil {
			return nil
		}
		Expect(json.Unmarshal(secret.Data["azure.json"], &config)).To(Succeed())
		return []azuresim.Resource{config}
	}
}

// signIns are a client's requests for tokens, with the fields of azuresim.SignIn.
func signIns(clientID string) source {
	return func(s *fixture.Fixture) (found []azuresim.Resource) {
		for _, signIn := range s.Azure.SignIns(clientID) {
			found = append(found, plain(signIn))
		}
		return found
	}
}

func plain(value any) (document azuresim.Resource) {
	Expect(json.Unmarshal(fixture.Must(json.Marshal(value)), &document)).To(Succeed())
	return document
}

func containing(words string) types.GomegaMatcher {
	return And(BeAssignableToTypeOf(""), ContainSubstring(words))
}
