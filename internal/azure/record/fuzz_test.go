package record_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// sealed is an object with a record that anyone could have written, in either format.
func sealed(body []byte, packed bool) *metav1.ObjectMeta {
	version := 1
	if packed {
		var buffer bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&buffer, gzip.HuffmanOnly)
		_, _ = writer.Write(body)
		_ = writer.Close()
		version = 2
		body, _ = json.Marshal(buffer.Bytes())
	}
	sum := sha256.Sum256(append([]byte("default/demo\n"), body...))
	return annotated(fmt.Sprintf(`{"version":%d,"seal":"%x","record":%s}`, version, sum[:8], body))
}

func annotated(value string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{
		Namespace:   "default",
		Name:        "demo",
		Annotations: map[string]string{infrav1.RecordAnnotation: value},
	}
}

// FuzzRead checks that no text gives a verified entry, and that what is read can be indexed, and stored without loss.
func FuzzRead(f *testing.F) {
	var one struct{ Record json.RawMessage }
	NewWithT(f).Expect(json.Unmarshal([]byte(formatOne), &one)).To(Succeed())
	f.Add([]byte(one.Record), false)
	f.Add([]byte(one.Record), true)
	f.Add([]byte(formatOne), false)
	f.Add([]byte(formatTwo), false)
	f.Add([]byte(`{"resources":{"":{},"/":null,"a/b":{"unverified":false}},`+
		`"left":[{"id":"/"}],"keptByPools":[""]}`), false)
	f.Add([]byte(`{"resources":{"/subscriptions//resourceGroups//providers//x":{},`+
		`"/subscriptions//resourceGroups//providers/":{}}}`), false)
	f.Add([]byte(`{"resources":{"/a/b":{"keep":true},"/A/B":{"guest":true}}}`), true)

	key := record.Key("the manager's")
	f.Fuzz(func(t *testing.T, text []byte, packed bool) {
		g := NewWithT(t)
		for _, obj := range []*metav1.ObjectMeta{annotated(string(text)), sealed(text, packed)} {
			r, err := record.ReadSigned(obj, key)
			g.Expect(r.Unverified()).To(HaveLen(len(r.IDs())))
			if err != nil {
				g.Expect(err).To(HaveField("Reason", infrav1.RecordTooNewReason))
				continue
			}
			for _, id := range r.IDs() {
				g.Expect(record.HeadOf(obj).Keys).To(ContainElement(id.Key()))
			}

			g.Expect(record.WriteSigned(obj, r, key)).To(Succeed())
			stored := obj.Annotations[infrav1.RecordAnnotation]
			again, err := record.ReadSigned(obj, key)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(again.IDs()).To(Equal(r.IDs()))
			g.Expect(record.WriteSigned(obj, again, key)).To(Succeed())
			g.Expect(obj.Annotations).To(HaveKeyWithValue(infrav1.RecordAnnotation, stored))
		}
	})
}
