package plan_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func readOnlySpecs() {
	It("refuse every write, whatever asks for one", func() {
		s := suite.NewFixture()
		config := rest.CopyConfig(s.Config)
		config.Wrap(dryrun.ReadOnly)
		c := fixture.Must(client.New(config, client.Options{}))
		secret := &corev1.Secret{}
		Expect(c.Get(ctx, client.ObjectKeyFromObject(s.Bootstrap), secret)).To(Succeed())
		Expect([]error{
			c.Create(ctx, &corev1.ConfigMap{ObjectMeta: s.Named("new")}), c.Update(ctx, secret), c.Delete(ctx, secret),
			c.Patch(ctx, secret, client.RawPatch(types.MergePatchType, []byte(`{"data": null}`))),
		}).To(HaveEach(MatchError(ContainSubstring("a preview sends no"))))
		Expect(fixture.Fresh(s, s.Bootstrap).ResourceVersion).To(Equal(secret.ResourceVersion))

		azure := arm.NewConnector(arm.Options{Transport: s.Azure, ReadOnly: true}).Client(arm.Public,
			s.Azure.Credential(azuresim.ClientID))
		group := arm.ID(s.Group())
		body := json.RawMessage(`{"location": "westus2"}`)
		failure := func(_ arm.Receipt, err error) error { return err }
		Expect([]error{
			failure(azure.Put(ctx, group, body, arm.Live{})),
			failure(azure.Patch(ctx, group, body, arm.Live{})),
			failure(azure.Delete(ctx, group)),
			failure(azure.Post(ctx, group, "exportTemplate", nil)),
			failure(azure.PatchTags(ctx, group, arm.MergeTags, nil)),
		}).To(HaveEach(MatchError(ContainSubstring("A preview sends no"))))
		Expect(azure.Get(ctx, group)).To(BeZero())
		Expect(s.Azure.Requests(s.Subscription)).To(HaveExactElements(HaveField("Method", "GET")))
	})
}
