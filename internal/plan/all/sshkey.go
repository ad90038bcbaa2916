package plan

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

func decodeSSHKey(encoded string) string {
	line, _ := base64.StdEncoding.DecodeString(encoded) // checked with the spec
	return string(line)
}

// checkSSHKey never quotes the value, which may be the wrong half of the pair.
func (p *problems) checkSSHKey(encoded string) {
	const field = "spec.sshPublicKey"
	if encoded == "" {
		return
	}
	line, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(encoded) > longestSSHKey {
		p.refuse(field, "is not base64 of at most %d characters: encode the whole line of the .pub file", longestSSHKey)
	} else if _, _, _, _, err := ssh.ParseAuthorizedKey(line); err != nil {
		p.refuse(field, "does not hold an SSH public key: encode the whole line of the .pub file")
	}
}

// looksGenerated recognises the key that CAPZ stores where the user gave none: RSA, with no comment.
func looksGenerated(encoded string) bool {
	words := strings.Fields(decodeSSHKey(encoded))
	return len(words) == 2 && words[0] == ssh.KeyAlgoRSA
}

// allTemplates stands for the VM in the placeholder key that templates share.
const allTemplates arm.ID = "templates"

func isPlaceholder(encoded string, vm arm.ID) bool {
	key := decodeSSHKey(encoded)
	return key == placeholderKey(vm) || key == placeholderKey(allTemplates)
}

// placeholderKey meets Azure's demand for a key. The hash is taken as the public key itself, not
// as a seed, so no private key ever exists, and finding one means solving a discrete logarithm.
// This does not work for RSA, where a modulus drawn from a hash can be easy to factor.
func placeholderKey(vm arm.ID) string {
	point := sha256.Sum256([]byte("capaz placeholder key for " + vm.Key()))
	for !onCurve(point) {
		point = sha256.Sum256(point[:])
	}
	key, _ := ssh.NewPublicKey(ed25519.PublicKey(point[:])) // only another length is refused
	return string(ssh.MarshalAuthorizedKey(key))
}

// onCurve reports whether the bytes encode a point of Ed25519, as about half of all values do:
// whether x² = (y² - 1) / (d y² + 1) has a root, where d = -121665/121666.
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
