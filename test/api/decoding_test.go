package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// dryRun offers values to the API server, which stores none of them, for the fields of one kind.
type dryRun struct {
	kind string
	root schema
	// stored is the object whose status is tried.
	stored *unstructured.Unstructured
}

func newDryRun(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) dryRun {
	GinkgoHelper()
	t := dryRun{kind: crd.Spec.Names.Kind, root: *crd.Spec.Versions[0].Schema.OpenAPIV3Schema}
	t.stored = newObject(t.kind, ``)
	if _, hasStatus := t.root.Properties["status"]; hasStatus {
		t.stored.Object["spec"] = least(t.root.Properties["spec"])
		Expect(kube.Create(ctx, t.stored)).To(Succeed())
	}
	return t
}

func (t dryRun) decode(object any) error {
	GinkgoHelper()
	typed, err := kube.Scheme().New(infrav1.GroupVersion.WithKind(t.kind))
	Expect(err).NotTo(HaveOccurred())
	data, err := json.Marshal(object)
	Expect(err).NotTo(HaveOccurred())
	return utiljson.Unmarshal(data, typed)
}

// offer returns what the API server would store.
func (t dryRun) offer(ctx context.Context, path, value string) (map[string]any, error) {
	GinkgoHelper()
	content := objectWith(t.root, path, value).(map[string]any)
	if strings.HasPrefix(path, ".status") {
		patch, err := json.Marshal(map[string]any{"status": content["status"]})
		Expect(err).NotTo(HaveOccurred())
		answer := t.stored.DeepCopy()
		err = server.Client.Status().Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch), client.DryRunAll)
		return answer.Object, err
	}
	answer := newObject(t.kind, ``)
	answer.Object["spec"] = content["spec"]
	err := server.Client.Create(ctx, answer, client.DryRunAll)
	return answer.Object, err
}

// blames reports whether a refusal is for the field at a path, and not only for its neighbours.
func blames(err error, path string) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	field := strings.NewReplacer("[]", "[0]", "{}", ".key").Replace(path[1:])
	return ok && apierrors.IsInvalid(err) &&
		slices.ContainsFunc(refusal.ErrStatus.Details.Causes, func(c metav1.StatusCause) bool {
			return strings.Contains(c.Field+" "+c.Message, strings.TrimPrefix(field, "status."))
		})
}

var exponent = regexp.MustCompile(`[eE]([+-]?[0-9]+)"?$`)

// expectCheap sees that a quantity has few digits even when written out, which bounds the work of parsing and
// converting it.
func expectCheap(value string) {
	GinkgoHelper()
	Expect(len(strings.Trim(value, `"`))).To(BeNumerically("<=", 64))
	if parts := exponent.FindStringSubmatch(value); parts != nil {
		power, _ := strconv.ParseFloat(parts[1], 64)
		Expect(math.Abs(power)).To(BeNumerically("<=", 99), value)
	}
}

// refused holds the pairs of a field's schema and a value that the API server has refused. Requests are the slow part,
// and many fields are alike.
type refused map[[2]string]bool

func (t dryRun) check(ctx context.Context, path string, field schema, value string, known refused) (accepted bool) {
	GinkgoHelper()
	field.Description = ""
	rules, err := json.Marshal(field)
	Expect(err).NotTo(HaveOccurred())
	pair := [2]string{string(rules), value}
	if known[pair] {
		return false
	}

	about := fmt.Sprintf("%s%s: %.80s", t.kind, path, value)
	answer, err := t.offer(ctx, path, value)
	switch {
	case blames(err, path):
		known[pair] = true
	case err != nil:
		Expect(t.decode(objectWith(t.root, path, value))).To(Succeed(), "%s is refused only by chance: %v", about, err)
	default:
		if isQuantity(field) {
			expectCheap(value)
		}
		Expect(t.decode(answer)).To(Succeed(), about)
	}
	return err == nil
}

func isQuantity(field schema) bool { return field.XIntOrString && field.Pattern != "" }

var _ = Describe("All that the API server accepts", func() {
	It("decodes, and in bounded work", func(ctx SpecContext) {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		verdicts := map[bool]int{}
		known := refused{}
		for _, crd := range crds {
			t := newDryRun(ctx, crd)
			fields := fieldsOf(crd)
			for _, path := range slices.Sorted(maps.Keys(fields)) {
				if !strings.HasPrefix(path, ".spec.") && !strings.HasPrefix(path, ".status.") {
					continue
				}
				for _, value := range draw(random, fields[path]) {
					// A plain value that decodes is safe whatever the API server says.
					if looselyTyped(fields[path]) || t.decode(objectWith(t.root, path, value)) != nil {
						verdicts[t.check(ctx, path, fields[path], value, known)]++
					}
				}
			}
		}
		AddReportEntry("accepted and refused", fmt.Sprint(verdicts), ReportEntryVisibilityFailureOrVerbose)
		Expect(verdicts).To(And(HaveLen(2), HaveEach(BeNumerically(">", 200))))
	})
})

var decodingChecks = []check{
	{
		pool, "or a percentage such as 25%",
		`location: a, template: {vmSize: a}, strategy: {rollingUpdate: {maxSurge: %s}}`, `2147483647`, `4294967296`,
	},
	{pool, "fits in 32 bits", `location: a, template: {vmSize: a}, platformFaultDomainCount: %s`, `1`, `4294967296`},
	{machine, "fits in 64 bits", `networkInterfaces: [{privateIPConfigs: %s}]`, `1`, `1.0000000001`},
	{cluster, "use an address range", `networkSpec: {vnet: {cidrBlocks: [%s]}}`, `10.0.0.0/8`, `[10.0.0.0/8]`},
}

var listForTime = check{
	machine, "use a time",
	`conditions: [{type: Ready, status: "True", lastTransitionTime: %s}]`, `"2026-01-02T15:04:05Z"`, `[]`,
}

var _ = It("The time of a condition cannot be a list", func(ctx SpecContext) {
	c := listForTime
	object := create(ctx, c.kind, ``)
	setStatus(ctx, object, fmt.Sprintf(c.spec, c.accepted))
	Expect(kube.Status().Patch(ctx, object, mergePatch(parse("status: {"+fmt.Sprintf(c.spec, c.refused)+"}")))).
		To(MatchError(ContainSubstring(c.says)))
})

// createUnderLaxerSchema stores an object that the schema refuses, and returns the refusal too.
func createUnderLaxerSchema(ctx context.Context, kind, spec string) (*unstructured.Unstructured, string) {
	GinkgoHelper()
	tryCreate := func() error { return kube.Create(ctx, newObject(kind, spec), client.DryRunAll) }
	Expect(server.InstallCRDs(ctx, crds.Only(kind).Edited(env.DropSchema))).To(Succeed())
	Eventually(tryCreate, env.Timeout).Should(Succeed())
	stored := create(ctx, kind, spec)

	Expect(server.InstallCRDs(ctx, crds.Only(kind))).To(Succeed())
	Eventually(tryCreate, env.Timeout).ShouldNot(Succeed())
	return stored, tryCreate().Error()
}

var _ = Describe("A value that was stored under a laxer schema", func() {
	It("does not keep its object from being updated and deleted", func(ctx SpecContext) {
		stored, refusal := createUnderLaxerSchema(ctx, pool,
			`location: a, strategy: {rollingUpdate: {maxSurge: 4294967296}},
			platformFaultDomainCount: 4294967296, template: {vmSize: a, spotVMOptions: {maxPrice: "1e1.5"}}`)
		Expect(refusal).To(And(
			ContainSubstring("maxSurge"), ContainSubstring("platformFaultDomainCount"), ContainSubstring("maxPrice")))

		setStatus(ctx, stored, `ready: false`)
		Expect(kube.Patch(ctx, stored,
			mergePatch(parse(`metadata: {finalizers: [a.b/c]}, spec: {template: {vmSize: b}}`)))).
			To(Succeed())
		Expect(kube.Delete(ctx, stored)).To(Succeed())
		Expect(kube.Patch(ctx, stored, mergePatch(parse(`metadata: {finalizers: null}`)))).To(Succeed())
		Expect(kube.Get(ctx, client.ObjectKeyFromObject(stored), stored)).
			To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	DescribeTable("can be corrected once in a template, and is not parsed", func(ctx SpecContext, kind, spec string) {
		stored, _ := createUnderLaxerSchema(ctx, kind, fmt.Sprintf(spec, "a", "1e-999999999"))
		Expect(replace(ctx, stored, fmt.Sprintf(spec, "b", "1e-999999999"))).
			To(MatchError(ContainSubstring("cannot change")))
		Expect(replace(ctx, stored, fmt.Sprintf(spec, "a", "0.05"))).To(Succeed())
		Expect(replace(ctx, stored, fmt.Sprintf(spec, "a", "0.06"))).To(MatchError(ContainSubstring("cannot change")))
	},
		Entry("for machines", machineTemplate, `vmSize: %s, spotVMOptions: {maxPrice: %q}`),
		Entry("for clusters", clusterTemplate,
			`location: %s, cloudProviderConfigOverrides: {backOffs: {cloudProviderBackoffJitter: %q}}`),
	)
})

var _ = Describe("A quantity", func() {
	It("is bounded by the Go type of every field too, for CRDs that do not bound it", func() {
		var quantities int
		for _, crd := range crds {
			t := dryRun{kind: crd.Spec.Names.Kind, root: *crd.Spec.Versions[0].Schema.OpenAPIV3Schema}
			for path, field := range fieldsOf(crd) {
				if !isQuantity(field) {
					continue
				}
				quantities++
				// These are just out of bounds, so that a type without bounds fails the test and does not hang it.
				for _, value := range []string{`"1e-100"`, `"1E+0100"`, `" 1e100 "`, `1e100`, strings.Repeat("9", 65)} {
					Expect(t.decode(objectWith(t.root, path, value))).
						To(MatchError(ContainSubstring("-99 to 99")), "%s: %s", path, value)
				}
			}
		}
		Expect(quantities).NotTo(BeZero())
	})

	DescribeTable("keeps its spellings", func(ctx SpecContext, stated string, value float64) {
		var typed infrav1.AzureMachine
		stored := create(ctx, machine, "spotVMOptions: {maxPrice: "+stated+"}")
		Expect(kube.Get(ctx, client.ObjectKeyFromObject(stored), &typed)).To(Succeed())
		Expect(typed.Spec.SpotVMOptions.MaxPrice.AsApproximateFloat64()).To(BeNumerically("~", value, 1e-12))
	},
		EntryDescription("%s for %v"),
		Entry(nil, `"0.05"`, 0.05), Entry(nil, `50m`, 0.05), Entry(nil, `"5e-002"`, 0.05), Entry(nil, `".5"`, 0.5),
		Entry(nil, `-1`, -1.0), Entry(nil, `"-1"`, -1.0), Entry(nil, `1Ki`, 1024.0),
	)
})
