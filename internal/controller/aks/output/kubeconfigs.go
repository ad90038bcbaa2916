package output

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// KubeconfigKey is where Cluster API looks for a kubeconfig.
const KubeconfigKey = "value"

// refetchAfter bounds how long a rotation of certificates can go unseen. Each fetch is an entry in
// Azure's activity log, which some people have alerts on.
const refetchAfter = 30 * time.Minute

// Target is a key of a Secret. The zero value is none.
type Target struct{ Name, Key string }

// Request asks for Secret <cluster>-kubeconfig, and for any further copies.
type Request struct {
	Writer Writer
	Login  *identity.Login
	// Live is the AKS cluster. If it could not be read, or is not running yet, only the token is renewed.
	Live aks.Cluster
	// Admin and User get those kubeconfigs as Azure gives them. Admin is skipped without local accounts.
	Admin, User Target
	// PreferUser gives Cluster API the user's kubeconfig even where there is an administrator's.
	PreferUser bool
	// Authority is the name of a Secret for the cluster's CA, which kubeadm's bootstrap provider reads.
	Authority string
}

// Kubeconfigs keeps clusters' kubeconfig Secrets. It is safe for concurrent use, and holds no credential.
type Kubeconfigs struct {
	kube *reconcile.Kube

	mu      sync.Mutex
	fetches map[types.UID]fetch
}

// NewKubeconfigs returns the Kubeconfigs of one controller.
func NewKubeconfigs(kube *reconcile.Kube) *Kubeconfigs {
	return &Kubeconfigs{kube: kube, fetches: map[types.UID]fetch{}}
}

// fetch is when an owner's Secrets were last filled, and a digest of them and of the cluster as they were then.
type fetch struct {
	at     time.Time
	digest [sha256.Size]byte
}

// KubeconfigName names the Secret through which Cluster API reaches a cluster.
func KubeconfigName(cluster string) string { return cluster + "-kubeconfig" }

// Keep brings the Secrets up to date, and requeues the object in time to renew the token in them. Call it in every
// reconcile, with the problem that has been met, if any: a token is renewed even while Resource Manager is busy or out
// of reach.
func (k *Kubeconfigs) Keep(ctx context.Context, object *lifecycle.Request, r Request, problem error) error {
	if k.kube.DryRun() {
		return nil // fetching a credential takes more than the right to read, and shows in the activity log
	}
	var saved, refreshed, renewed error
	needsToken := r.NeedsToken(object.Record.NeedsToken(), reconcile.HaltOf(problem))
	if needsToken != object.Record.NeedsToken() {
		object.Record.NoteTokenNeed(needsToken)
		saved = object.SaveRecord(ctx)
	}
	if r.Live.Exists() && !r.Live.Deleting() {
		refreshed = k.refresh(ctx, r)
	}
	if needsToken {
		var renewIn time.Duration
		renewIn, renewed = k.renew(ctx, r)
		object.Kube.RequeueWithin(renewIn)
	}
	return outcome.First(saved, refreshed, renewed)
}

func (k *Kubeconfigs) refresh(ctx context.Context, r Request) error {
	digest, complete, err := r.digest(ctx)
	if err != nil || k.current(r.Writer.Owner.GetUID(), digest) {
		return err
	}
	if !r.Live.Succeeded() && complete {
		return nil // what is there serves until the operation has ended
	}
	if err := k.fill(ctx, r); err != nil {
		return err
	}
	if digest, _, err = r.digest(ctx); err == nil {
		k.remember(r.Writer.Owner.GetUID(), digest)
	}
	return err
}

func (k *Kubeconfigs) fill(ctx context.Context, r Request) (err error) {
	var admin, user []byte
	useUser := r.PreferUser || r.Live.DisableLocalAccounts
	if !useUser || r.Admin != (Target{}) && !r.Live.DisableLocalAccounts {
		if admin, err = r.credential(ctx, "listClusterAdminCredential"); err != nil {
			return err
		}
	}
	if useUser || r.User != (Target{}) {
		if user, err = r.credential(ctx, "listClusterUserCredential"); err != nil {
			return err
		}
	}

	main := admin
	if useUser {
		main = user
	}
	if err := k.storeMain(ctx, r, main); err != nil {
		return err
	}
	adminStored := r.storeCopy(ctx, r.Admin, admin)
	userStored := r.storeCopy(ctx, r.User, user)
	authorityStored := r.storeAuthority(ctx, main)
	return outcome.First(adminStored, userStored, authorityStored)
}

// storeCopy writes a kubeconfig as Azure gave it, unless the target is none or is Cluster API's own.
func (r Request) storeCopy(ctx context.Context, target Target, kubeconfig []byte) error {
	if target == (Target{}) || target == r.main() || kubeconfig == nil {
		return nil
	}
	return r.Writer.Secret(ctx, target.Name, map[string][]byte{target.Key: kubeconfig})
}

func (r Request) main() Target { return Target{KubeconfigName(r.Writer.Cluster), KubeconfigKey} }

func (r Request) credential(ctx context.Context, action string) ([]byte, error) {
	receipt, err := r.Login.Azure.Post(ctx, r.Live.ID, action, nil)
	if err != nil {
		return nil, fmt.Errorf("fetching the kubeconfig of %s: %w", r.Live.ID.Label(), err)
	}
	var answer struct{ Kubeconfigs []struct{ Value []byte } }
	if json.Unmarshal(receipt.Body, &answer) != nil || len(answer.Kubeconfigs) == 0 {
		return nil, errUnreadable
	}
	if _, ok := parse(answer.Kubeconfigs[0].Value); !ok {
		return nil, errUnreadable
	}
	return answer.Kubeconfigs[0].Value, nil
}

// errUnreadable does not say what is wrong, since a parser would quote the credential.
var errUnreadable = &arm.Error{
	Class:   arm.Outage,
	Code:    "UnreadableAnswer",
	Message: "Azure's answer holds no kubeconfig.",
}

func (r Request) storeAuthority(ctx context.Context, kubeconfig []byte) error {
	if r.Authority == "" {
		return nil
	}
	config, _ := parse(kubeconfig) // it was checked when it came
	// The bootstrap provider insists on a key, which it does not use for joining. AKS keeps the real one.
	return r.Writer.Secret(ctx, r.Authority,
		map[string][]byte{"tls.crt": config.cluster().CertificateAuthorityData, "tls.key": []byte("foo")})
}

// digest covers all that a fetch depends on and all that it writes. It also reports whether Cluster API
// has a kubeconfig that will last.
func (r Request) digest(ctx context.Context) (digest [sha256.Size]byte, complete bool, err error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %v %v %t", r.Live.Body, r.Admin, r.User, r.PreferUser)
	for _, name := range slices.Compact([]string{r.main().Name, r.Admin.Name, r.User.Name, r.Authority}) {
		if name == "" {
			continue
		}
		secret, err := r.Writer.readSecret(ctx, name)
		if err != nil {
			return digest, false, err
		}
		fmt.Fprintf(sum, "\n%s %s", name, secret.ResourceVersion)
		if name == r.main().Name {
			_, _, renewable := tokenForm(secret)
			complete = len(secret.Data[KubeconfigKey]) > 0 && (renewable || !r.Live.TokenOnly())
		}
	}
	return [sha256.Size]byte(sum.Sum(nil)), complete, nil
}

func (k *Kubeconfigs) current(owner types.UID, digest [sha256.Size]byte) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	last := k.fetches[owner]
	return last.digest == digest && k.kube.Clock.Since(last.at) < refetchAfter
}

func (k *Kubeconfigs) remember(owner types.UID, digest [sha256.Size]byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.fetches, func(_ types.UID, f fetch) bool { return k.kube.Clock.Since(f.at) >= refetchAfter })
	k.fetches[owner] = fetch{at: k.kube.Clock.Now(), digest: digest}
}
