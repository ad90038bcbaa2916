package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

// aliasAllowance is for all the files of one command.
const aliasAllowance = 8 << 20

// documents gives each document of a text as JSON, and ends after an error. It takes what kubectl does, whose
// decoder would expand aliases with no limit.
func documents(text []byte, converter *safeyaml.Converter) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		// YAML takes a lone CR for a line break, and what splits the documents does not.
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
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
			break // YAML can begin with a brace too
		}
		if err := cmp.Or(err, safeyaml.CheckDepth(raw)); err != nil {
			return found, err
		}
		found, part = append(found, raw), part[decoder.InputOffset():]
	}
	document, err := converter.ToJSON(part)
	if err != nil || len(found) > 0 && string(document) == "null" {
		return found, err
	}
	return append(found, document), nil
}
