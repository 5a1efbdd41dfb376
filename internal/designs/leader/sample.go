package leader

// SampleMessage returns a message of the one type that the design sends.
func SampleMessage() any { return &message{} }
