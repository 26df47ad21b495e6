package supervised

// Holder is embedded in a public type. It lets this module's packages reach the network inside it, and nobody else.
type Holder struct{ network *Network }

// Hold wraps a network.
func Hold(n *Network) Holder { return Holder{n} }

func (h Holder) held() *Network { return h.network }

// In returns the network of a value that embeds a Holder.
func In(owner interface{ held() *Network }) *Network { return owner.held() }
