package setup

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
)

// Options says which libtorch to use. The zero value keeps the one chosen earlier, or else installs a CPU build.
type Options struct {
	// Libtorch is a folder to adopt, in any layout that libtorch.Inspect knows. Nothing in it is changed.
	Libtorch string
	// CUDA requires a libtorch that was built with CUDA.
	CUDA bool
	// URL is where to download libtorch's zip from, in place of conda or PyTorch's own address.
	URL string
	// SHA256 is the digest, in hexadecimal, that the zip must have. Like URL, it rules conda out.
	SHA256 string
	// Log is told of each step, and now and then that a long one is still running. It may be nil.
	Log *slog.Logger
	// Progress is called as the zip arrives, with sizes in bytes; total is -1 if unknown. It may be nil.
	Progress func(done, total int64)
}

func (o Options) wantsZip() bool { return o.URL != "" || o.SHA256 != "" }

func (o Options) validate() error {
	if o.Libtorch != "" && o.wantsZip() {
		return errors.New("give a libtorch folder to adopt or a zip to download, not both")
	}
	if digest, err := hex.DecodeString(o.SHA256); o.SHA256 != "" && (err != nil || len(digest) != sha256.Size) {
		return fmt.Errorf("%q is not a SHA-256 digest of 64 hexadecimal digits", o.SHA256)
	}
	if o.URL == "" {
		return nil
	}
	address, err := url.Parse(o.URL)
	if err != nil {
		return err
	}
	return checkSecure(address)
}

// checkSecure refuses addresses where someone on the path could swap the code that we are about to run.
func checkSecure(address *url.URL) error {
	ip, _ := netip.ParseAddr(address.Hostname())
	loopback := ip.IsLoopback() || address.Hostname() == "localhost"
	if address.Scheme == "https" && address.Host != "" || address.Scheme == "http" && loopback {
		return nil
	}
	return fmt.Errorf("refusing to download %s: the address must be https, or http on loopback", address.Redacted())
}

func checkPlatform(goos, goarch string) error {
	if goos == "linux" && (goarch == "amd64" || goarch == "arm64") {
		return nil
	}
	return fmt.Errorf("libtorch can be set up only on linux/amd64 and linux/arm64, not on %s/%s", goos, goarch)
}
