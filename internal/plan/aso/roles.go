package aso

// builtInRoles are those that clusters commonly grant. Their IDs are the same in every cloud.
var builtInRoles = map[string]string{
	"owner":                        "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
	"contributor":                  "b24988ac-6180-42a0-ab88-20f7382dd24c",
	"reader":                       "acdd72a7-3385-48ef-bd42-f606fba81ae7",
	"acrpull":                      "7f951dda-4ed3-4680-a7ca-43fe172d538d",
	"acrpush":                      "8311e382-0749-4cb8-b61a-304f252e45ec",
	"network contributor":          "4d97b98b-1d4f-4787-a291-c67834d212e7",
	"managed identity operator":    "f1a07417-d97a-45cb-824c-7a7467783830",
	"dns zone contributor":         "befefa01-2a29-4197-83a8-272ff33ce314",
	"private dns zone contributor": "b12aa53e-6015-4669-85d0-8515ebb3ae7f",
	"key vault secrets user":       "4633458b-17de-408a-b874-0445c86b69e6",
	"log analytics contributor":    "92aaf0da-9dab-42b6-94a3-d43ce8d16293",
	"log analytics reader":         "73c42c96-874c-492b-b04d-ab87d138a893",
	"monitoring metrics publisher": "3913510d-42f4-4e42-8a64-420c390055eb",
	"monitoring reader":            "43d0d8ad-25c7-4714-9337-8ba259a9fe05",

	"azure kubernetes service rbac cluster admin": "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b",
	"container registry repository reader":        "b93aa761-3e63-49ed-ac28-beffa264f7ac",
}
