package safepkcs12_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
)

// These functions build PKCS#12 files that have the empty password, after RFC 7292 and RFC 8018.

func pkcs(arcs ...int) asn1.ObjectIdentifier { return append([]int{1, 2, 840, 113549, 1}, arcs...) }

func sequence(items ...any) asn1.RawValue {
	return asn1.RawValue{FullBytes: must(asn1.Marshal(items))}
}

func tagged(kind asn1.ObjectIdentifier, content any) asn1.RawValue {
	return sequence(kind,
		asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: must(asn1.Marshal(content))})
}

var salt = make([]byte, aes.BlockSize)

func oldCipher(iterations int) pkix.AlgorithmIdentifier {
	return pkix.AlgorithmIdentifier{Algorithm: pkcs(12, 1, 3), Parameters: sequence(salt, iterations)}
}

func newCipher(iterations int) pkix.AlgorithmIdentifier {
	aes128 := asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 2}
	derivation := sequence(pkcs(5, 12), sequence(salt, iterations))
	return pkix.AlgorithmIdentifier{Algorithm: pkcs(5, 13), Parameters: sequence(derivation, sequence(aes128, salt))}
}

// encrypted is what newCipher(1) opens.
func encrypted(text []byte) []byte {
	padding := aes.BlockSize - len(text)%aes.BlockSize
	text = append(text, bytes.Repeat([]byte{byte(padding)}, padding)...)
	block := must(aes.NewCipher(must(pbkdf2.Key(sha1.New, "", salt, 1, 16))))
	cipher.NewCBCEncrypter(block, salt).CryptBlocks(text, text)
	return text
}

func keyBag(under pkix.AlgorithmIdentifier) asn1.RawValue {
	return tagged(pkcs(12, 10, 1, 2), sequence(under, encrypted(must(x509.MarshalPKCS8PrivateKey(key)))))
}

func certificateBag() asn1.RawValue {
	return tagged(pkcs(12, 10, 1, 3), tagged(pkcs(9, 22, 1), certificate.Raw))
}

func plainSafe(bags ...any) asn1.RawValue { return tagged(pkcs(7, 1), sequence(bags...).FullBytes) }

func encryptedSafe(under pkix.AlgorithmIdentifier, bags ...any) asn1.RawValue {
	content := asn1.RawValue{Class: asn1.ClassContextSpecific, Bytes: encrypted(sequence(bags...).FullBytes)}
	return tagged(pkcs(7, 6), sequence(0, sequence(pkcs(7, 1), under, content)))
}

func fileOf(safes ...any) []byte { return sequence(3, plainSafe(safes...)).FullBytes }
