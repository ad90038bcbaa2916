package vm

import (
	"crypto/ed25519"
	"crypto/sha256"
	"math/big"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"golang.org/x/crypto/ssh"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// AdminUser is the account that every VM gets.
const AdminUser = "capi"

// WindowsConfiguration is the same for every Windows VM.
func WindowsConfiguration() *armcompute.WindowsConfiguration {
	return &armcompute.WindowsConfiguration{EnableAutomaticUpdates: new(false)}
}

// LinuxConfiguration admits AdminUser with the SSH key only.
func LinuxConfiguration(key string) *armcompute.LinuxConfiguration {
	return &armcompute.LinuxConfiguration{
		DisablePasswordAuthentication: new(true),
		SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{
			{Path: new("/home/" + AdminUser + "/.ssh/authorized_keys"), KeyData: &key},
		}},
	}
}

// PlaceholderKey is for a Linux VM whose spec has no key, because Azure demands one. The hash is used as the public key
// itself and not as a seed, so no private key ever exists, and finding one means solving a discrete logarithm. This
// would not work with RSA, where a modulus that is drawn from a hash can be easy to factor.
func PlaceholderKey(vm arm.ID) string {
	point := sha256.Sum256([]byte("capaz placeholder key for " + vm.Key()))
	for !onCurve(point) {
		point = sha256.Sum256(point[:])
	}
	key, _ := ssh.NewPublicKey(ed25519.PublicKey(point[:])) // only another length is refused
	return string(ssh.MarshalAuthorizedKey(key))
}

// onCurve reports whether the bytes encode a point of Ed25519, as about half of all values do. That is the case if
// x² = (y² - 1) / (d y² + 1) has a root, where d = -121665/121666.
func onCurve(encoded [ed25519.PublicKeySize]byte) bool {
	prime := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
	slices.Reverse(encoded[:])
	encoded[0] &= 0x7f // the sign of x
	y := new(big.Int).SetBytes(encoded[:])
	square := new(big.Int).Mul(y, y)

	// A quotient is a square if the product is, so this is 121666 (y² - 1) (121666 - 121665 y²).
	product := new(big.Int).Sub(big.NewInt(121666), new(big.Int).Mul(big.NewInt(121665), square))
	product.Mul(product, big.NewInt(121666))
	product.Mul(product, square.Sub(square, big.NewInt(1)))
	return y.Cmp(prime) < 0 && big.Jacobi(product.Mod(product, prime), prime) == 1
}

func (p *Planner) noteSSHKey() {
	if p.Spec.IsWindows() && p.Spec.SSHPublicKey != "" && !isStoredDefaultKey(p.Spec.SSHPublicKey, p.ID) {
		p.Note(p.TemplatePath.Child("sshPublicKey"),
			"has no effect on Windows: put the key in the bootstrap configuration")
	}
}
