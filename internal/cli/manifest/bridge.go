package manifest

import "github.com/capaz-project/capaz/v2/internal/jsondoc"

// Random is RandomSuffix.
const Random = RandomSuffix

// At is jsondoc.Get.
func At(document any, paths ...string) any { return jsondoc.Get(document, paths...) }

// Text is jsondoc.String.
func Text(document any, paths ...string) string { return jsondoc.String(document, paths...) }
