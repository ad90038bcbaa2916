package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

// aliasAllowance is how many bytes YAML aliases may add, in all the files of one command together.
const aliasAllowance = 8 << 20

// documents yields each document of a file as JSON, and ends after an error. It accepts what kubectl does. It cannot
// use kubectl's decoder, which expands aliases without a limit.
func documents(data []byte, converter *safeyaml.Converter) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		// YAML takes a lone CR for a line break, but the reader that splits the documents does not.
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
		parts := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(lines)))
		for {
			part, err := parts.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			var found [][]byte
			if err == nil {
				found, err = documentsIn(part, converter)
			}
			for _, document := range found {
				if !yield(document, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, safeyaml.About("it", err))
				return
			}
		}
	}
}

// documentsIn reads what lies between two separators: JSON objects in a row, as jq writes them, and then YAML.
func documentsIn(part []byte, converter *safeyaml.Converter) (found [][]byte, _ error) {
	for yaml.IsJSONBuffer(part) {
		var raw json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(part))
		err := decoder.Decode(&raw)
		if err != nil && len(found) == 0 {
			break // YAML can begin with a brace too.
		}
		if err != nil {
			return found, err
		}
		if err := safeyaml.CheckDepth(raw); err != nil {
			return found, err
		}
		found = append(found, raw)
		part = part[decoder.InputOffset():]
	}
	document, err := converter.ToJSON(part)
	if err != nil || len(found) > 0 && string(document) == "null" {
		return found, err
	}
	return append(found, document), nil
}
