package setup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/frugal-wf/frugal/internal/interrupt"
)

func (j *job) zipSource(goarch string) (source, error) {
	address := j.URL
	if address == "" {
		if goarch != "amd64" {
			return source{}, fmt.Errorf("PyTorch has no libtorch zip for linux/%s: install micromamba, or adopt pip's torch with --libtorch", goarch)
		}
		address = officialURL(j.CUDA)
	}
	// The pin is part of the name, so that a zip installed without it is not taken as checked.
	key := sha256.Sum256([]byte(address + "\n" + strings.ToLower(j.SHA256)))
	return source{
		dir:   j.cache.Path("libtorch", fmt.Sprintf("zip-%x", key[:6])),
		fetch: func(ctx context.Context, dir string) error { return j.fetchZip(ctx, address, dir) },
	}, nil
}

func officialURL(cuda bool) string {
	device := "cpu"
	if cuda {
		device = "cu128"
	}
	return fmt.Sprintf("https://download.pytorch.org/libtorch/%[1]s/libtorch-shared-with-deps-%[2]s.0%%2B%[1]s.zip", device, release)
}

func (j *job) fetchZip(ctx context.Context, address, dir string) error {
	archive := partial(dir + ".part")
	if err := j.download(ctx, address, archive); err != nil {
		return err
	}
	err := j.checkDigest(ctx, string(archive))
	if err == nil {
		j.Log.Info("unpacking libtorch", "into", dir)
		err = unzip(ctx, string(archive), dir)
	}
	// A bad archive must not be resumed; one whose unpacking was interrupted is worth keeping.
	if err == nil || ctx.Err() == nil {
		archive.discard()
	}
	return err
}

func (j *job) checkDigest(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, interrupt.Reader(ctx, file)); err != nil {
		return err
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	if j.SHA256 != "" && !strings.EqualFold(digest, j.SHA256) {
		return fmt.Errorf("the download's SHA-256 is %s, not %s", digest, j.SHA256)
	}
	j.Log.Info("downloaded libtorch", "sha256", digest, "pinned", j.SHA256 != "")
	return nil
}

// unzip writes only plain files, and only below dir.
func unzip(ctx context.Context, path, dir string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("reading the download: %w", err)
	}
	defer archive.Close()
	for _, entry := range archive.File {
		if entry.Mode().IsDir() {
			continue
		}
		if !filepath.IsLocal(entry.Name) || !entry.Mode().IsRegular() {
			return fmt.Errorf("refusing the zip's entry %q: it is not a plain file inside the archive", entry.Name)
		}
		if err := extract(ctx, entry, filepath.Join(dir, entry.Name)); err != nil {
			return fmt.Errorf("unpacking %s: %w", entry.Name, err)
		}
	}
	return nil
}

func extract(ctx context.Context, entry *zip.File, path string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|entry.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, interrupt.Reader(ctx, content))
	return errors.Join(err, file.Close())
}
