package recording

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// Capture fills in After and AzureAfter from the case's namespace and subscription.
func (c Case) Capture(ctx context.Context, s *stack.Stack) Case {
	GinkgoHelper()
	var err error
	c.After, err = s.Objects(ctx, c.Namespace)
	Expect(err).NotTo(HaveOccurred())
	for _, object := range c.After {
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		if object.GetKind() == "Secret" {
			rewriteSecret(object, strings.NewReplacer(stack.ClientSecret, recordedSecret))
		}
	}
	c.AzureAfter = slices.DeleteFunc(s.Azure.List(c.Subscription), func(r azuresim.Resource) bool {
		// Seeding a parent also makes the children in its body, and the instances of a scale set.
		parent := path.Dir(path.Dir(r.ID()))
		embedded := strings.Contains(fmt.Sprint(s.Azure.Get(parent)), "id:"+r.ID()+" ")
		return embedded || strings.HasSuffix(path.Dir(parent), "/virtualMachineScaleSets")
	})
	return c
}

// Write saves a captured case as JSON, with an object or resource to a line.
func (c Case) Write(file string) {
	GinkgoHelper()
	text := fmt.Appendf(nil,
		"{\"name\": %q, \"namespace\": %q, \"subscription\": %q,\n\"after\": [\n%s\n],\n\"azureAfter\": [\n%s\n]}\n",
		c.Name, c.Namespace, c.Subscription, lines(c.After), lines(c.AzureAfter))
	Expect(os.WriteFile(file, text, 0o644)).To(Succeed())
}

func lines[T any](values []T) []byte {
	GinkgoHelper()
	var all [][]byte
	for _, value := range values {
		line, err := json.Marshal(value)
		Expect(err).NotTo(HaveOccurred())
		all = append(all, bytes.TrimSpace(line))
	}
	return bytes.Join(all, []byte(",\n"))
}

// Read loads what Write saved. The case must stay where it is: records and tags name its namespace.
func Read(file string) Case {
	GinkgoHelper()
	text, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	var c Case
	Expect(json.Unmarshal(text, &c)).To(Succeed())
	return c.In(c.Namespace, c.Subscription)
}
