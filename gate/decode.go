package gate

import (
	"bytes"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Lists and watch events are taken apart token by token. The API server stores
// objects that are nested as deeply as a JSON decoder allows, and one of those
// would put the whole list or event around it over that limit.

// decodeFunc reads one object.
type decodeFunc func(data []byte) (entry, error)

// decodePage reads one page of a list.
func decodePage(body []byte, decode decodeFunc) (entries []entry, page metav1.ListMeta, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	item := func() error {
		var data json.RawMessage
		if err := decoder.Decode(&data); err != nil {
			return err
		}
		e, err := decode(data)
		entries = append(entries, e)
		return err
	}
	err = eachMember(decoder, func(name json.Token) error {
		switch name {
		case "metadata":
			return decoder.Decode(&page)
		case "items":
			return within(decoder, '[', item)
		}
		return decoder.Decode(new(json.RawMessage))
	})
	return entries, page, err
}

// nextEvent reads one event of a watch.
func nextEvent(decoder *json.Decoder) (what watch.EventType, object json.RawMessage, err error) {
	err = eachMember(decoder, func(name json.Token) error {
		switch name {
		case "type":
			return decoder.Decode(&what)
		case "object":
			return decoder.Decode(&object)
		}
		return decoder.Decode(new(json.RawMessage))
	})
	return what, object, err
}

// eachMember reads an object. Given a member's name, read must decode its value.
func eachMember(decoder *json.Decoder, read func(name json.Token) error) error {
	return within(decoder, '{', func() error {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		return read(name)
	})
}

// within calls read until the object or array that comes next has ended.
func within(decoder *json.Decoder, opening json.Delim, read func() error) error {
	token, err := decoder.Token()
	if err != nil || token == nil && opening == '[' {
		return err
	}
	if token != opening {
		return fmt.Errorf("the answer has no %s where one is due", opening)
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
