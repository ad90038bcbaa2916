// Package kubeconfig keeps the Secrets through which an AKS cluster is reached, and renews the token in them.
package kubeconfig

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// refetchAfter bounds how long a rotation of certificates can go unseen. Each fetch is an entry in
// Azure's activity log, which some people have alerts on.
const refetchAfter = 30 * time.Minute

// Target is a key of a Secret. The zero value is none.
type Target struct{ Name, Key string }

// Wanted asks for Secret <cluster>-kubeconfig, and for any further copies.
type Wanted struct {
	Writer output.Writer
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

// Keeper keeps clusters' kubeconfig Secrets. It is safe for concurrent use, and holds no credential.
type Keeper struct {
	kube *reconcile.Kube

	mu      sync.Mutex
	fetches map[types.UID]fetch
}

// NewKeeper returns the Keeper of one controller.
func NewKeeper(kube *reconcile.Kube) *Keeper {
	return &Keeper{kube: kube, fetches: map[types.UID]fetch{}}
}

// fetch is when an owner's Secrets were last filled, and a digest of them and of the cluster as they were then.
type fetch struct {
	at     time.Time
	digest [sha256.Size]byte
}

// SecretName names the Secret through which Cluster API reaches a cluster.
func SecretName(cluster string) string { return cluster + "-kubeconfig" }

// Keep brings the Secrets up to date, and requeues the object in time to renew the token in them. Call it in every
// reconcile, with the problem that has been met, if any: a token is renewed even while Resource Manager is busy or out
// of reach.
func (k *Keeper) Keep(ctx context.Context, r *lifecycle.Request, want Wanted, problem error) error {
	if k.kube.DryRun() {
		return nil // fetching a credential takes more than the right to read, and shows in the activity log
	}
	var saveErr, refreshErr, renewErr error
	needsToken := want.NeedsToken(r.Record.NeedsToken(), reconcile.HaltOf(problem))
	if needsToken != r.Record.NeedsToken() {
		r.Record.NoteTokenNeed(needsToken)
		saveErr = r.SaveRecord(ctx)
	}
	if want.Live.Exists() && !want.Live.Deleting() {
		refreshErr = k.refresh(ctx, want)
	}
	if needsToken {
		var renewIn time.Duration
		renewIn, renewErr = k.renew(ctx, want)
		r.Kube.RequeueWithin(renewIn)
	}
	return outcome.First(saveErr, refreshErr, renewErr)
}

func (k *Keeper) refresh(ctx context.Context, want Wanted) error {
	stored, complete, err := want.readVersions(ctx)
	if err != nil || k.current(want.Writer.Owner.GetUID(), want.digest(stored)) {
		return err
	}
	if !want.Live.Succeeded() && complete {
		return nil // what is there serves until the operation has ended
	}
	// Reading the Secrets again afterwards would take someone else's change, even a deletion, for our own.
	want.Writer.OnStored = func(secret *corev1.Secret) { stored[secret.Name] = secret.ResourceVersion }
	if err := k.fill(ctx, want); err != nil {
		return err
	}
	k.remember(want.Writer.Owner.GetUID(), want.digest(stored))
	return nil
}

func (k *Keeper) fill(ctx context.Context, want Wanted) (err error) {
	var admin, user []byte
	useUser := want.PreferUser || want.Live.DisableLocalAccounts
	if !useUser || want.Admin != (Target{}) && !want.Live.DisableLocalAccounts {
		if admin, err = want.credential(ctx, "listClusterAdminCredential"); err != nil {
			return err
		}
	}
	if useUser || want.User != (Target{}) {
		if user, err = want.credential(ctx, "listClusterUserCredential"); err != nil {
			return err
		}
	}

	main := admin
	if useUser {
		main = user
	}
	if err := k.storeMain(ctx, want, main); err != nil {
		return err
	}
	adminErr := want.storeCopy(ctx, want.Admin, admin)
	userErr := want.storeCopy(ctx, want.User, user)
	authorityErr := want.storeAuthority(ctx, main)
	return outcome.First(adminErr, userErr, authorityErr)
}

// storeCopy writes a kubeconfig as Azure gave it, unless the target is none or is Cluster API's own.
func (want Wanted) storeCopy(ctx context.Context, target Target, kubeconfig []byte) error {
	if target == (Target{}) || target == want.main() || kubeconfig == nil {
		return nil
	}
	return want.Writer.Secret(ctx, target.Name, map[string][]byte{target.Key: kubeconfig})
}

func (want Wanted) main() Target {
	return Target{SecretName(want.Writer.Cluster), output.KubeconfigKey}
}

func (want Wanted) credential(ctx context.Context, action string) ([]byte, error) {
	receipt, err := want.Login.Azure.Post(ctx, want.Live.ID, action, nil)
	if err != nil {
		return nil, fmt.Errorf("fetching the kubeconfig of %s: %w", want.Live.ID.Label(), err)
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

func (want Wanted) storeAuthority(ctx context.Context, kubeconfig []byte) error {
	if want.Authority == "" {
		return nil
	}
	config, _ := parse(kubeconfig) // it was checked when it came
	// The bootstrap provider insists on a key, which it does not use for joining. AKS keeps the real one.
	return want.Writer.Secret(ctx, want.Authority,
		map[string][]byte{"tls.crt": config.cluster().CertificateAuthorityData, "tls.key": []byte("foo")})
}

// versions are the resource versions of Secrets, by name. That of a missing one is empty.
type versions map[string]string

// readVersions covers every Secret that a fetch writes. It also reports whether Cluster API has a kubeconfig that will
// last.
func (want Wanted) readVersions(ctx context.Context) (stored versions, complete bool, err error) {
	stored = versions{}
	for _, name := range slices.Compact([]string{want.main().Name, want.Admin.Name, want.User.Name, want.Authority}) {
		if name == "" {
			continue
		}
		secret, err := want.Writer.ReadSecret(ctx, name)
		if err != nil {
			return nil, false, err
		}
		stored[name] = secret.ResourceVersion
		if name == want.main().Name {
			_, _, renewable := tokenForm(secret)
			complete = len(secret.Data[output.KubeconfigKey]) > 0 && (renewable || !want.Live.TokenOnly())
		}
	}
	return stored, complete, nil
}

// digest covers all that a fetch depends on and all that it writes.
func (want Wanted) digest(stored versions) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%s %v %v %t %v",
		want.Live.Body, want.Admin, want.User, want.PreferUser, stored))
}

func (k *Keeper) current(owner types.UID, digest [sha256.Size]byte) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	last := k.fetches[owner]
	return last.digest == digest && k.kube.Clock.Since(last.at) < refetchAfter
}

func (k *Keeper) remember(owner types.UID, digest [sha256.Size]byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.fetches, func(_ types.UID, f fetch) bool { return k.kube.Clock.Since(f.at) >= refetchAfter })
	k.fetches[owner] = fetch{at: k.kube.Clock.Now(), digest: digest}
}
