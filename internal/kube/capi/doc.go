// Package capi has the few facts that capaz needs of Cluster API's objects. Its types decode both v1beta2 and
// v1beta1. They have only the fields that capaz reads, so that a change to any other field cannot break them.
package capi
