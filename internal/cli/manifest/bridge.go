package manifest

// Random is RandomSuffix.
const Random = RandomSuffix
