package arm_test

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A successful status", func() {
	beUnreadable := And(HaveField("Class", arm.Outage), HaveField("Code", "UnreadableAnswer"))
	table := group.Child(arm.RouteTables, "routes")
	nic := group.Child(arm.NetworkInterfaces, "nic")
	// item passes for a resource and for a SKU.
	item := fmt.Sprintf(`{"id":%q,"resourceType":"virtualMachines","name":"A"}`, nic)
	listed := func(c *arm.Client) bool {
		c.Listed(ctx, nic, time.Time{}) // The first caller is turned away.
		_, found := c.Listed(ctx, nic, time.Time{})
		return found
	}

	DescribeTable("is a failed read of any list",
		func(status int, body string) {
			server := &canned{status: status, body: body}
			c := clientOver(server)
			Expect(c.Contents(ctx, group)).Error().To(beUnreadable)
			Expect(c.List(ctx, group, arm.VMs, nil)).Error().To(beUnreadable)
			Expect(c.Records(ctx, group.Child(arm.DNSZones, "demo.internal"))).Error().To(beUnreadable)
			Expect(c.Catalog(ctx, "s", "westus2")).Error().To(beUnreadable)
			Expect(listed(c)).To(BeFalse())

			server.status = http.StatusOK
			server.body = `{"value":[` + item + `]}`
			Expect(c.Catalog(ctx, "s", "westus2")).To(HaveField("Sizes", HaveLen(1)), "the failure is not cached")
		},
		Entry("with no value", 200, `{}`),
		Entry("with a null value", 200, `{"value":null}`),
		Entry("with only a link", 200, `{"nextLink":"https://management.azure.com/next"}`),
		Entry("with an error for a body", 200, `{"error":{"code":"InternalServerError"}}`),
		Entry("with an object for a value", 200, `{"value":{}}`),
		Entry("with text for a value", 200, `{"value":""}`),
		Entry("with no body", 200, ``),
		Entry("with null for a body", 200, `null`),
		Entry("with an array for a body", 200, `[]`),
		Entry("with an array that reads like a page", 200, `["value",[]]`),
		Entry("with a web page", 200, `<html>Sign in</html>`),
		Entry("with an item that has no ID", 200, `{"value":[`+item+`,{"name":"B"}]}`),
		Entry("with a null item", 200, `{"value":[`+item+`,null]}`),
		Entry("with a number for an item", 200, `{"value":[1]}`),
		Entry("with a number for a link", 200, `{"value":[`+item+`],"nextLink":1}`),
		Entry("with more after the page", 200, `{"value":[]}{"value":[`+item+`]}`),
		Entry("if it is 202", 202, `{"value":[]}`),
		Entry("if it is 204", 204, ``),
	)

	DescribeTable("is a list with a whole page",
		func(body string, items int) {
			c := clientOver(&canned{status: http.StatusOK, body: body})
			Expect(c.Contents(ctx, group)).To(HaveLen(items))
			Expect(c.Catalog(ctx, "s", "westus2")).To(HaveField("Sizes", HaveLen(items)))
			Expect(listed(c)).To(Equal(items > 0))
		},
		Entry("that is empty", `{"value":[]}`, 0),
		Entry("that has other fields", `{"count":{"value":1},"value":[`+item+`],"nextLink":null}`+"\n", 1),
		Entry("in another case", `{"Value":[`+item+`],"NextLink":""}`, 1),
	)

	It("fails a whole list if a later page is unreadable", func() {
		azure.Configure(func(o *azuresim.Options) { o.PageSize = 1 })
		for _, name := range []string{"a", "b"} {
			Expect(azure.Seed(azuresim.Resource{"id": group.Child(arm.Disks, name).String()})).To(Succeed())
		}
		azure.Garble(azuresim.Match{Skip: 1}, `{}`)
		Expect(client.Contents(ctx, group)).Error().To(beUnreadable)
	})

	DescribeTable("is no resource, and no proof that one was written",
		func(body string) {
			azure.Garble(azuresim.Match{}, body)
			Expect(client.Get(ctx, table)).Error().To(beUnreadable)
			Expect(failure(client.Put(ctx, table, []byte(`{}`), arm.Live{}))).To(beUnreadable)
			Expect(failure(client.Patch(ctx, table, []byte(`{}`), arm.Live{}))).To(beUnreadable)
			Expect(failure(client.PatchTags(ctx, table, arm.MergeTags, nil))).To(beUnreadable)
		},
		Entry(nil, `{}`), Entry(nil, `null`), Entry(nil, ``), Entry(nil, `<html>Sign in</html>`),
	)

	It("is no deletion or action with a web page", func() {
		azure.Garble(azuresim.Match{}, `<html>Sign in</html>`)
		Expect(failure(client.Delete(ctx, table))).To(beUnreadable)
		Expect(failure(client.Post(ctx, vm, "restart", nil))).To(beUnreadable)
	})

	DescribeTable("says nothing of an operation",
		func(header, body string) {
			link := http.Header{header: {"https://management.azure.com/poll"}}
			server := &canned{status: http.StatusAccepted, header: link}
			c := clientOver(server)
			operation := must(c.Delete(ctx, table)).Operation
			server.status = http.StatusOK
			server.body = body
			Expect(c.Poll(ctx, operation)).Error().To(beUnreadable)
		},
		Entry("with no status", "Azure-Asyncoperation", `{}`),
		Entry("with null for a status", "Azure-Asyncoperation", `null`),
		Entry("with a web page for a result", "Location", `<html>Sign in</html>`),
	)
})
