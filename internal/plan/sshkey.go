package plan

import (
	"encoding/base64"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxSSHKeyLength = 16384

// DecodeSSHKey is the public key in an sshPublicKey field that has passed CheckSSHKey.
func DecodeSSHKey(encoded string) string {
	line, _ := base64.StdEncoding.DecodeString(encoded)
	return string(line)
}

// CheckSSHKey checks an sshPublicKey field, which may be empty. It never quotes the value, which could be a private key
// that was given by mistake.
func (p *Problems) CheckSSHKey(path *field.Path, encoded string) {
	const remedy = "encode the whole line of the .pub file"
	if encoded == "" {
		return
	}
	line, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(encoded) > maxSSHKeyLength {
		p.Refuse(path, "is not base64 of at most %d characters: %s", maxSSHKeyLength, remedy)
		return
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey(line); err != nil {
		p.Refuse(path, "does not hold an SSH public key: %s", remedy)
	}
}
