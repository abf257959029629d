package event

// KindSealed marks the notice by which the reader of a recording says that it could not unseal all of it.
const KindSealed = "sealed"
