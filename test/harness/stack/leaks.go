package stack

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// Planted starts every secret that tests hand to the manager, so that Leaks can find it.
const Planted = "planted-secret-"

// The credentials of azuresim.ClientID, and bootstrap data for machines that have no bootstrap provider.
const (
	ClientSecret   = Planted + "client"
	FederatedToken = Planted + "federated"
	BootstrapData  = Planted + "bootstrap"
)

// kubeadmBootstrapData starts the data that the kubeadm bootstrap provider writes.
const kubeadmBootstrapData = "## template: jinja"

// Leaks reports each secret that shows in a manager's log, an event or one of the provider's objects.
func (s *Stack) Leaks(ctx context.Context) ([]string, error) {
	places := map[string]any{}
	for i, m := range s.managers {
		places[fmt.Sprintf("the log of manager %d", i+1)] = m.Log.String()
	}
	var events corev1.EventList
	if err := s.Client.List(ctx, &events); err != nil {
		return nil, err
	}
	for _, event := range events.Items {
		places["event "+event.Namespace+"/"+event.Name] = event
	}
	objects, err := s.Objects(ctx, metav1.NamespaceAll)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if object.GroupVersionKind().Group == "infrastructure.cluster.x-k8s.io" {
			places[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object
		}
	}

	var leaks []string
	for place, content := range places {
		text, err := json.Marshal(content)
		if err != nil {
			return nil, err
		}
		for _, marker := range Markers(string(text)) {
			leaks = append(leaks, fmt.Sprintf("%q shows in %s", marker, place))
		}
	}
	return leaks, nil
}

// Markers returns the prefixes of secrets that a text contains, as they are or in base64.
func Markers(text string) (found []string) {
	for _, marker := range []string{Planted, azuresim.TokenPrefix, azuresim.SharedKeyPrefix, kubeadmBootstrapData} {
		// Whole groups of three bytes encode the same whatever follows them.
		encoded := base64.StdEncoding.EncodeToString([]byte(marker[:len(marker)/3*3]))
		if strings.Contains(text, marker) || strings.Contains(text, encoded) {
			found = append(found, marker)
		}
	}
	return found
}
