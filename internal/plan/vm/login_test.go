package vm_test

import (
	"crypto/ed25519"
	"fmt"
	"math/big"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = It("Each machine gets its own placeholder key, which is a point of the curve", func() {
	c := NewCluster("").Built()
	prime := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
	const fromRFC8032 = "37095705934669439343138083508754565189542113879843219016388785533085940283555"
	d, _ := new(big.Int).SetString(fromRFC8032, 10)
	keys := map[string]bool{}
	for i := range 20 {
		name := fmt.Sprintf("m%d", i)
		model := Want(c.Machine(name, "").Graph(), arm.VMs, name)
		line := At(model, "properties.osProfile.linuxConfiguration.ssh.publicKeys.0.keyData").(string)
		keys[line] = true
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		Expect(err).NotTo(HaveOccurred())

		point := slices.Clone(key.(ssh.CryptoPublicKey).CryptoPublicKey().(ed25519.PublicKey))
		slices.Reverse(point)
		point[0] &= 0x7f
		y2 := new(big.Int).Exp(new(big.Int).SetBytes(point), big.NewInt(2), prime)
		divisor := new(big.Int).Add(new(big.Int).Mul(d, y2), big.NewInt(1))
		x2 := new(big.Int).Mul(new(big.Int).Sub(y2, big.NewInt(1)), new(big.Int).ModInverse(divisor, prime))
		Expect(new(big.Int).ModSqrt(x2, prime)).NotTo(BeNil())
	}
	Expect(keys).To(HaveLen(20))
})
