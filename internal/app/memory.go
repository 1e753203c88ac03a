package app

// headroom is counted as live heap and never touched, so it takes no memory itself. It lets this much more
// garbage gather between collections: a service's own heap is so small that collecting it at the default
// pace costs an eighth of its time.
var headroom []byte

func reserveHeadroom() { headroom = make([]byte, 16<<20) }
