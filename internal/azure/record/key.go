package record

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Key is a random key that is kept in a Secret. The manager's key signs records. A cluster's key protects the hashes
// of plans that have a password, so that whoever can read a record cannot test a guess against it.
type Key []byte

// ID tells one key from another, and reveals neither.
func (k Key) ID() string { return k.sum("id", 3) }

// Protect turns a hash into one that takes the key to compute. Without a key, the hash stays as it is.
func (k Key) Protect(hash string) string {
	if k == nil || hash == "" {
		return hash
	}
	return k.sum("hash "+hash, 6)
}

func (k Key) signature(obj metav1.Object, body []byte) string {
	return k.sum(fmt.Sprintf("record %s/%s %s\n%s", obj.GetNamespace(), obj.GetName(), obj.GetUID(), body), 16)
}

func (k Key) signed(obj metav1.Object, e envelope) bool {
	return hmac.Equal([]byte(e.Signature), []byte(k.signature(obj, e.Record)))
}

func (k Key) sum(text string, size int) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:size])
}

// unknownHash equals no hash.
const unknownHash = "unknown"

// ProtectHashes protects an entry's hashes with a key, so that they can be compared with protected ones.
func (r *Record) ProtectHashes(id arm.ID, key Key) {
	r.change(id, func(e *Entry) {
		switch e.KeyID {
		case key.ID():
		case "":
			e.Sent = key.Protect(e.Sent)
			e.WriteOnly = key.Protect(e.WriteOnly)
			e.Tolerated = maps.Clone(e.Tolerated) // a checkpoint may share the map
			for path, hash := range e.Tolerated {
				e.Tolerated[path] = key.Protect(hash)
			}
		default:
			// The old key was lost. Differences stay as they are found, and write-only fields are sent again.
			e.AsFound = e.AsFound || len(e.Tolerated) > 0
			e.Sent = ""
			e.Tolerated = nil
			if e.WriteOnly != "" {
				e.WriteOnly = unknownHash
			}
		}
		e.KeyID = key.ID()
	})
}
