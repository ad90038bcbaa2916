package diff

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Decode parses the body of a resource.
func Decode(body []byte) (jsondoc.Object, error) {
	doc, err := jsondoc.Decode(body)
	if err != nil {
		return nil, fmt.Errorf("decoding a resource: %w", err)
	}
	return doc, nil
}

// Encode turns a model of the Azure SDK into the document that it would be sent as.
func Encode(model any) (jsondoc.Object, error) {
	body, err := json.Marshal(model)
	if err != nil {
		return nil, fmt.Errorf("encoding a resource: %w", err)
	}
	return Decode(body)
}

// Hash returns a short hash of a value's JSON. It is stable, because objects are encoded in the order of their
// keys. Records hold these hashes, so the function must not change.
func Hash(value any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(value) // the values were decoded from JSON, so they encode
	return hex.EncodeToString(sum.Sum(nil)[:6])
}
