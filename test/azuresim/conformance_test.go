package azuresim_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

// exchange is one request to the real Azure and its answer.
type exchange struct {
	Method       string
	URL          string
	RequestBody  any
	Status       int
	Headers      map[string]string
	ResponseBody any
}

func (e exchange) path() string {
	parsed, err := url.Parse(e.URL)
	Expect(err).NotTo(HaveOccurred())
	return parsed.Path
}

func (e exchange) group() string { return strings.Join(strings.Split(e.path(), "/")[:5], "/") }

func (e exchange) sent() Resource { body, _ := e.RequestBody.(map[string]any); return body }

func (e exchange) got() Resource { body, _ := e.ResponseBody.(map[string]any); return body }

// ended tells whether a poll found its operation over. AKS has many words for one that is not.
func (e exchange) ended() bool {
	return slices.Contains([]string{"", "Succeeded", "Failed", "Canceled"}, e.got().Text("status"))
}

// poll tells the polling URLs of an operation apart: Compute's two have one path.
func (e exchange) poll() string {
	if strings.Contains(e.URL, "monitor=true") {
		return e.path() + "/result"
	}
	return e.path()
}

func load(into any, path ...string) {
	GinkgoHelper()
	data, err := os.ReadFile(shared.Path(path...))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(data, into)).To(Succeed())
}

// replay sends a recording's requests to a simulator. Each operation runs until the recording shows that it had ended.
type replay struct {
	*fixture
	exchanges []exchange
	urls      map[string]string // the simulator's polling URLs and links, by the recorded path
	byURL     map[string]*Fault
	byID      map[string]*Fault
}

func newReplay(name string, options Options) *replay {
	options.RetryAfterScale = 1
	r := &replay{
		fixture: newFixture(options),
		urls:    map[string]string{},
		byURL:   map[string]*Fault{},
		byID:    map[string]*Fault{},
	}
	load(&r.exchanges, "azure", "exchanges", name+".json")
	seen := map[string]bool{}
	for _, e := range r.exchanges {
		if !strings.Contains(strings.ToLower(e.path()), "/resourcegroups/") || seen[e.group()] {
			continue
		}
		seen[e.group()] = true
		if e.path() != e.group() && e.got().Text("error.code") != "ResourceGroupNotFound" {
			r.seed(Resource{"id": e.group()})
		}
	}
	return r
}

func (r *replay) seed(resources ...Resource) {
	GinkgoHelper()
	Expect(r.Seed(resources...)).To(Succeed())
}

// end lets the operation on a resource end.
func (r *replay) end(id string) {
	if hold := r.byID[id]; hold != nil {
		hold.Lift()
	}
}

func (r *replay) run(e exchange) response {
	path := e.path()
	target := e.URL
	if polled, ok := r.urls[e.poll()]; ok {
		target = polled
		if e.Status != http.StatusAccepted && e.ended() {
			r.byURL[e.poll()].Lift()
		}
	} else if e.Method == http.MethodGet && (e.Status == http.StatusNotFound || e.got().State() == "Succeeded") {
		r.end(path)
	}
	var headers []string
	for name, value := range e.Headers {
		if name, ok := strings.CutPrefix(name, "request:"); ok {
			headers = append(headers, name, value)
		}
	}
	if e.Method == http.MethodPost {
		path = path[:strings.LastIndex(path, "/")]
	}
	hold := r.Hold(Match{ID: path, Times: 1, If: func(Request) bool { return e.got().State() != "Succeeded" }})
	got := r.send(e.Method, target, e.RequestBody, headers...)
	if hold.Hits() == 0 {
		hold.Lift()
	} else {
		r.byID[path] = hold
	}
	for _, name := range []string{"Location", "Azure-AsyncOperation"} {
		recorded := (exchange{URL: e.Headers[name]})
		if e.Method != http.MethodGet && strings.HasPrefix(got.Header.Get(name), "https") {
			r.urls[recorded.poll()] = got.Header.Get(name)
			r.byURL[recorded.poll()] = hold
		}
	}
	return got
}

// unrepeatable matches the fields whose values Azure draws or words anew. Only their JSON type is compared.
var unrepeatable = regexp.MustCompile(`(?i)\.(etag|resourceGuid|message|description|ipAddress|macAddress|dnsName|` +
	`internalDomainNameSuffix|vmId|uniqueId|exactVersion|(principal|tenant|client|object|placementGroup)Id|` +
	`resourceUID|\w*fqdn|nodeImageVersion|\w*time\w*Created|(start|end)?Time|` +
	`(created|updated)(On|By)|nextLink|disk(IOPS|MBps)ReadWrite)$|^\.name$|(osDisk|disks\[0\])\.name$|` +
	`managedDisk\.id$|effectiveOutboundIPs\[0\]\.id$|kubeconfigs\[0\]\.value$`)

func flatten(path string, value any, into map[string]string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		into[path] = "an object"
		for name, member := range value {
			flatten(path+"."+name, member, into)
		}
	case []any:
		into[path] = "a list"
		for i, element := range value {
			flatten(fmt.Sprintf("%s[%d]", path, i), element, into)
		}
	default:
		into[path] = strings.ToLower(fmt.Sprintf("%#v", value))
		if unrepeatable.MatchString(path) {
			into[path] = fmt.Sprintf("a %T", value)
		}
	}
}

// differences compares the status, which headers there are, and the bodies field by field.
func differences(e exchange, got response) []string {
	if e.Status != got.Status {
		return []string{fmt.Sprintf("status is %d %s, not %d", got.Status, got.code(), e.Status)}
	}
	var found []string
	for _, name := range []string{"Azure-AsyncOperation", "Location", "Retry-After", "ETag", "x-ms-failure-cause"} {
		if want, have := e.Headers[name] != "", got.Header.Get(name) != ""; want && !have {
			found = append(found, "lacks header "+name)
		} else if have && !want {
			found = append(found, "adds header "+name)
		}
	}
	want := map[string]string{}
	have := map[string]string{}
	flatten("", e.ResponseBody, want)
	if got.Body != nil {
		flatten("", map[string]any(got.Body), have)
	} else if got.Raw != "" {
		have[""] = strings.ToLower(fmt.Sprintf("%#v", got.Raw))
	}
	all := maps.Clone(want)
	maps.Copy(all, have)
	reported := "none"
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch {
		case want[path] == have[path], strings.HasPrefix(path, reported+"."), strings.HasPrefix(path, reported+"["):
			continue
		case have[path] == "":
			found = append(found, "lacks "+path)
		case want[path] == "":
			found = append(found, "adds "+path)
		default:
			found = append(found, fmt.Sprintf("has %s = %s, not %s", path, have[path], want[path]))
		}
		reported = path
	}
	return found
}

var _ = Describe("Replaying traffic recorded from Azure", func() {
	for _, name := range slices.Sorted(maps.Keys(recordings)) {
		It("answers as in "+name+".json", func() {
			recording := recordings[name]
			r := newReplay(name, recording.options)
			var unexplained []string
			needed := map[string]bool{}
			for i, e := range r.exchanges {
				if prepare := recording.before[i]; prepare != nil {
					prepare(r, e)
				}
				if recording.skip[i] != "" {
					continue
				}
				for _, difference := range differences(e, r.run(r.exchanges[i])) {
					line := fmt.Sprintf("%d: %s", i, difference)
					if pattern := explanation(line, recording.differs); pattern != "" {
						needed[pattern] = true
					} else if explanation(line, everywhere) == "" {
						unexplained = append(unexplained, line)
					}
				}
			}
			Expect(strings.Join(unexplained, "\n")).To(BeEmpty())
			Expect(needed).To(HaveLen(len(recording.differs)), "a listed difference has gone")
		})
	}

	It("leaves no recording out without a reason", func() {
		files, err := filepath.Glob(shared.Path("azure", "exchanges", "*.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(files).NotTo(BeEmpty())
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".json")
			if _, replayed := recordings[name]; !replayed {
				Expect(explanation(name, notReplayed)).NotTo(BeEmpty(), name)
			}
		}
	})

	It("lists a VM size with the fields of skus.json", func() {
		r := newReplay("skus", Options{})
		e := r.exchanges[0]
		fields := func(list Resource) []string {
			flat := map[string]string{}
			for _, entry := range list.Items("value") {
				flatten("", map[string]any(entry), flat)
			}
			var names []string
			for path := range flat {
				names = append(names, regexp.MustCompile(`\[\d+\]`).ReplaceAllString(path, ""))
			}
			slices.Sort(names)
			return slices.Compact(names)
		}
		Expect(fields(r.run(e).Body)).To(Equal(fields(e.got())))
	})
})

// explanation is the pattern that matches a line, or "".
func explanation(line string, reasons map[string]string) string {
	for _, pattern := range slices.Sorted(maps.Keys(reasons)) {
		if regexp.MustCompile(pattern).MatchString(line) {
			return pattern
		}
	}
	return ""
}

var _ = Describe("What CAPZ was recorded doing", func() {
	type recorded struct {
		AzureBefore, AzureAfter []Resource
		Writes                  []struct {
			Method, ID, APIVersion string
			Body                   Resource
		}
	}
	cases := []TableEntry{}
	for _, name := range []string{
		"borrowed-network", "dual-stack", "hosted", "machine-options", "minimal", "pool", "private", "standard",
	} {
		cases = append(cases, Entry(name, name))
	}

	DescribeTable("can be seeded backwards, written again and deleted", func(name string) {
		var c recorded
		load(&c, "capz", "recorded", name+".json")
		f := newFixture(Options{})
		slices.Reverse(c.AzureAfter)
		Expect(f.Seed(c.AzureAfter...)).To(Succeed())
		for _, r := range c.AzureAfter {
			Expect(f.Get(r.ID()).Tags()).To(Equal(r.Tags()), r.ID())
			Expect(f.Exists(r.ID())).To(BeTrue(), r.ID())
		}
		for _, machine := range f.List("", VirtualMachines) {
			Expect(f.Get(machine.Text("properties.networkProfile.networkInterfaces.0.id")).Text(
				"properties.virtualMachine.id")).
				To(Equal(machine.ID()))
			Expect(f.put(machine.ID(), machine)).To(beAccepted())
		}
		Expect(f.delete(GroupID(SubscriptionID, name))).To(beAccepted())
		Expect(f.List(GroupID(SubscriptionID, name))).To(BeEmpty())
	}, cases)

	DescribeTable("is accepted request by request", func(name string) {
		var c recorded
		load(&c, "capz", "recorded", name+".json")
		f := newFixture(Options{})
		Expect(f.Seed(c.AzureBefore...)).To(Succeed())
		// CAPZ had these made by another program, whose requests were not recorded.
		for _, r := range c.AzureAfter {
			if slices.Contains([]Type{ResourceGroups, VirtualNetworks, Subnets}, Type(r.Text("type"))) {
				Expect(f.Seed(r)).To(Succeed())
			}
		}
		Expect(c.Writes).NotTo(BeEmpty())
		for _, write := range c.Writes {
			Expect(f.send(write.Method, write.ID+"?api-version="+write.APIVersion, write.Body)).
				To(beAccepted(), write.ID)
		}
		for _, r := range c.AzureAfter {
			if r.Text("type") == string(Disks) && !strings.Contains(r.Name(), "ephemeral") {
				Expect(f.Exists(r.ID())).To(BeTrue(), r.ID())
			}
		}
	}, cases)
})
