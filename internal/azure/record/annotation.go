package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// envelope is the annotation's value.
type envelope struct {
	Version int `json:"version"`
	// Seal ties the record to its text and to its object's name. It is a plain checksum, so it still holds after
	// a move. It reveals only a record that was damaged, or was copied along with a manifest.
	Seal string `json:"seal"`
	// Signature shows that this installation's manager wrote the record, for this very object.
	Signature string          `json:"signature,omitempty"`
	Record    json.RawMessage `json:"record"`
}

func envelopeOf(obj metav1.Object) (e envelope, readable bool) {
	readable = json.Unmarshal([]byte(obj.GetAnnotations()[infrav1.RecordAnnotation]), &e) == nil
	return e, readable
}

// Read returns what an object's record says, whoever wrote it. To act on its entries, use ReadSigned.
//
// A record that is missing, damaged or not the object's own reads as empty: Azure's tags then say what the
// object owns. Only a record from a later release is an error.
func Read(obj metav1.Object) (*Record, error) { return ReadSigned(obj, nil) }

// ReadSigned is Read, except that the entries are unverified unless the record has the key's signature.
// Whoever can edit an object can write its record. Without a key, as in a dry run, nothing is checked.
func ReadSigned(obj metav1.Object, key Key) (*Record, error) {
	e, readable := envelopeOf(obj)
	if e.Version > newestFormat {
		return &Record{}, outcome.Block(infrav1.RecordTooNewReason,
			"annotation %s has format %d, and this release reads up to %d; run the release that wrote it, "+
				"or a later one",
			infrav1.RecordAnnotation, e.Version, newestFormat)
	}
	r := &Record{}
	if readable && e.Seal == seal(obj, e.Record) {
		r = decode(e.Version, e.Record)
	}
	if key != nil && !key.signed(obj, e) {
		r.distrust()
	}
	r.roomTaken = roomTakenOn(obj)
	return r, nil
}

// Foreign reports whether the object carries a record that is not its own, as a copy of another object does.
func Foreign(obj metav1.Object) bool {
	e, readable := envelopeOf(obj)
	return readable && e.Version <= newestFormat && e.Seal != seal(obj, e.Record)
}

// Write puts the record on the object, in memory, with no signature.
func Write(obj metav1.Object, r *Record) error { return WriteSigned(obj, r, nil) }

// WriteSigned is Write with the key's signature. The record must have come from ReadSigned.
func WriteSigned(obj metav1.Object, r *Record, key Key) error {
	format, body, err := r.encode(largest - roomTakenOn(obj))
	if err != nil {
		return err
	}
	e := envelope{Version: format, Seal: seal(obj, body), Record: body}
	if key != nil {
		e.Signature = key.signature(obj, body)
	}
	value, err := json.Marshal(e)
	if err != nil {
		return fmt.Errorf("encoding the record: %w", err)
	}
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[infrav1.RecordAnnotation] = string(value)
	obj.SetAnnotations(annotations)
	return nil
}

func seal(obj metav1.Object, body []byte) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s\n%s", obj.GetNamespace(), obj.GetName(), body))
	return hex.EncodeToString(sum[:8])
}
