package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// Write makes the zip at path, readable only by its owner since it holds files such as .env.
// The zip appears whole or not at all. Files that cannot be opened are added to Missed.
func (p *Plan) Write(ctx context.Context, path string) error {
	return proc.FillWhole(path, 0o600, func(draft io.Writer) error { return p.fill(ctx, zip.NewWriter(draft), filepath.Dir(path)) })
}

func (p *Plan) fill(ctx context.Context, archive *zip.Writer, scratch string) error {
	for _, f := range p.files {
		if err := ctx.Err(); err != nil {
			return err
		}
		content, err := f.open(scratch)
		if err != nil {
			p.miss(err)
			continue
		}
		err = f.store(archive, content)
		content.Close()
		if err != nil {
			return fmt.Errorf("adding %s: %w", f.name, err)
		}
	}
	for _, b := range p.bundles {
		header := &zip.FileHeader{Name: b.name, Modified: time.Now()} // stored as it is: a pack is compressed
		header.SetMode(0o600)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		// A damaged repository is when the files matter most: they are still written.
		if err := b.repo.Bundle(ctx, entry); err != nil {
			p.miss(fmt.Errorf("%s is incomplete: %w", b.name, err))
		}
	}
	return errors.Join(ctx.Err(), archive.Close())
}

// open returns the content of a file, or as zip stores a symlink, its target. A database is first
// copied into the folder scratch.
func (f file) open(scratch string) (io.ReadCloser, error) {
	if sqlite.WholePages(f.Info.Size()) {
		if _, isDatabase := databaseAt(f.Path); isDatabase {
			return snapshotOf(f.Path, scratch)
		}
	}
	if f.Info.Mode()&fs.ModeSymlink == 0 {
		return os.Open(f.Path)
	}
	target, err := os.Readlink(f.Path)
	return io.NopCloser(strings.NewReader(target)), err
}

func (f file) store(archive *zip.Writer, content io.Reader) error {
	header, err := zip.FileInfoHeader(f.Info)
	if err != nil {
		return err
	}
	header.Name, header.Method, header.Modified = f.name, zip.Deflate, f.Info.ModTime()
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(entry, content)
	return err
}
