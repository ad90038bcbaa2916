package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	// plainFormat is JSON. It is written wherever it fits, since people and every release can read it.
	plainFormat = 1
	// packedFormat is the same JSON, compressed with gzip and spelled in base64.
	packedFormat = 2

	newestFormat = packedFormat
)

// stored is a Record with IDs made relative to its group, which halves its size.
type stored struct {
	facts
	Resources map[string]*Entry `json:"resources,omitempty"`
}

func (s stored) prefix() string {
	return string(s.Place.GroupID()) + "/providers/"
}

// encode picks the format with which the record takes at most room bytes.
func (r *Record) encode(room int) (format int, body []byte, err error) {
	s := stored{facts: r.facts, Resources: make(map[string]*Entry, len(r.entries))}
	prefix := s.prefix()
	for _, entry := range r.entries {
		path := strings.TrimPrefix(string(entry.ID), prefix)
		if !isRelative(path) {
			path = string(entry.ID)
		}
		s.Resources[path] = &entry
	}
	body, err = json.Marshal(s)
	if err != nil {
		return 0, nil, fmt.Errorf("encoding the record: %w", err)
	}
	if !s.withinLimits() || len(body) > largestUnpacked {
		return 0, nil, tooLarge()
	}
	if len(body) <= room {
		return plainFormat, body, nil
	}
	body, err = pack(body)
	if err != nil {
		return 0, nil, fmt.Errorf("compressing the record: %w", err)
	}
	if len(body) > room {
		return 0, nil, tooLarge()
	}
	return packedFormat, body, nil
}

// decode returns an empty record for a body that encode cannot have written.
func decode(format int, body []byte) *Record {
	var err error
	if format == packedFormat {
		body, err = unpack(body)
	}
	var s stored
	if err != nil || json.Unmarshal(body, &s) != nil || !s.withinLimits() {
		return &Record{}
	}
	r := &Record{facts: s.facts}
	prefix := s.prefix()
	for _, path := range slices.Sorted(maps.Keys(s.Resources)) {
		entry := s.Resources[path]
		if entry == nil {
			continue
		}
		entry.ID = arm.ID(path)
		if isRelative(path) {
			entry.ID = arm.ID(prefix + path)
		}
		r.Inherit(*entry)
	}
	return r
}

func isRelative(path string) bool { return !strings.HasPrefix(path, "/") }

func pack(plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(plain)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// unpack stops at the limit. A body that is cut off there is not valid JSON, and so reads as an empty record.
func unpack(body []byte) ([]byte, error) {
	var packed []byte
	if err := json.Unmarshal(body, &packed); err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, largestUnpacked))
}
