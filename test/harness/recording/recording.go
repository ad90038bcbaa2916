// Package recording puts a finished cluster into an API server and the simulator, as its provider left it.
//
//	c := recording.Of("standard").In(namespace, subscription)
//	err := c.Load(ctx, stack)                               // After and AzureAfter
//	err = recording.Create(ctx, stack.Server, c.ASOObjects) // where ASO's CRDs are served
package recording

import (
	"bytes"
	"embed"
	"encoding/base64"
	"encoding/json"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// The AKS cases are not recordings: they are written from what CAPZ and ASO are known to store and send.
const (
	ManagedCase = "aks-typed"
	ASOCase     = "aks-inline"
)

var (
	// SelfManaged names the recordings of CAPZ, which are part of the reference material.
	SelfManaged = []string{
		"standard", "minimal", "hosted", "dual-stack", "machine-options", "private", "borrowed-network", "pool",
	}
	// All names every case that can be loaded without ASO's objects.
	All = append(slices.Clone(SelfManaged), ManagedCase, ASOCase)

	//go:embed aks/*.yaml
	written embed.FS
)

// recordedSecret is the identity's client secret in every case. In replaces it with the one that a stack accepts.
const recordedSecret = "s3cret"

// Case is one cluster. Its Cluster and its resource group are called Name.
type Case struct {
	Name         string `json:"name"`
	Namespace    string `json:"namespace"`
	Subscription string `json:"subscription"`

	// Given are the objects as they were created, and After as they ended. The AKS cases have no Given.
	Given env.Objects `json:"given,omitempty"`
	After env.Objects `json:"after"`
	// ASOObjects are ASO's objects, and the Secrets and ConfigMaps that those own.
	ASOObjects env.Objects `json:"asoObjects,omitempty"`

	AzureBefore []azuresim.Resource `json:"azureBefore,omitempty"`
	AzureAfter  []azuresim.Resource `json:"azureAfter"`
}

// Of returns a case of All or of WithASO, in a namespace of its name and in azuresim.SubscriptionID. Call it inside a
// Ginkgo node.
func Of(name string) Case {
	GinkgoHelper()
	if slices.Contains(WithASO, name) {
		return ofWithASO(name)
	}
	text, err := written.ReadFile("aks/" + name + ".yaml")
	if err == nil {
		text, err = yaml.YAMLToJSON(text)
	} else {
		text, err = os.ReadFile(shared.Path("capz", "recorded", name+".json"))
	}
	Expect(err).NotTo(HaveOccurred())
	c := Case{Name: name, Namespace: name, Subscription: azuresim.SubscriptionID}
	Expect(json.Unmarshal(text, &c)).To(Succeed())
	for _, resource := range c.AzureAfter {
		nestBastionSettings(resource)
	}
	return c.In(c.Namespace, c.Subscription)
}

// nestBastionSettings corrects a mistake of the recorder's stand-in for ASO, which left out a level that Azure has.
func nestBastionSettings(resource azuresim.Resource) {
	if !strings.Contains(resource.ID(), "/bastionHosts/") {
		return
	}
	for _, configuration := range resource.Items("properties.ipConfigurations") {
		for _, name := range []string{"privateIPAllocationMethod", "publicIPAddress", "subnet"} {
			configuration.Set("properties."+name, configuration[name])
			delete(configuration, name)
		}
		delete(configuration, "id")
	}
}

// In returns a copy of the case in another namespace and subscription.
func (c Case) In(namespace, subscription string) Case {
	GinkgoHelper()
	text, err := json.Marshal(c)
	Expect(err).NotTo(HaveOccurred())
	var moved Case
	Expect(json.Unmarshal(bytes.ReplaceAll(text, []byte(c.Subscription), []byte(subscription)), &moved)).To(Succeed())
	moved.Namespace = namespace

	inSecrets := strings.NewReplacer(c.Subscription, subscription, recordedSecret, stack.ClientSecret)
	for _, object := range slices.Concat(moved.Given, moved.After, moved.ASOObjects) {
		object.SetNamespace(namespace)
		for _, reference := range []string{"clientSecret", "identityRef"} {
			if _, found, _ := unstructured.NestedString(object.Object, "spec", reference, "namespace"); found {
				Expect(unstructured.SetNestedField(object.Object, namespace, "spec", reference, "namespace")).
					To(Succeed())
			}
		}
		if object.GetKind() == "Secret" {
			rewriteSecret(object, inSecrets)
		}
	}
	return moved
}

func rewriteSecret(secret *unstructured.Unstructured, replacer *strings.Replacer) {
	GinkgoHelper()
	plain, _ := secret.Object["stringData"].(map[string]any)
	for key, value := range plain {
		plain[key] = replacer.Replace(value.(string))
	}
	encoded, _ := secret.Object["data"].(map[string]any)
	for key, value := range encoded {
		text, err := base64.StdEncoding.DecodeString(value.(string))
		Expect(err).NotTo(HaveOccurred())
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(replacer.Replace(string(text))))
	}
}

// Stored returns the objects of After that are of a kind. They are the case's own, so an edit shows in Load.
func (c Case) Stored(kind string) env.Objects {
	return slices.DeleteFunc(slices.Clone(c.After), func(object *unstructured.Unstructured) bool {
		return object.GetKind() != kind
	})
}
