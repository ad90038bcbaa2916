package main

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
)

type file struct {
	path    string
	mode    int64
	content []byte
}

// writeTar writes files and the folders above them, all of them root's and from 1970.
func writeTar(out io.Writer, files ...file) error {
	archive := tar.NewWriter(out)
	written := map[string]bool{}
	for _, file := range files {
		for _, folder := range parents(file.path) {
			if written[folder] {
				continue
			}
			written[folder] = true
			if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: 0o755}); err != nil {
				return err
			}
		}
		header := &tar.Header{Name: file.path, Mode: file.mode, Size: int64(len(file.content))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// parents returns a/ and a/b/ for a/b/c.
func parents(name string) []string {
	folder := path.Dir(name)
	if folder == "." {
		return nil
	}
	return append(parents(folder), folder+"/")
}

// extractTar writes an archive's regular files into a folder.
func extractTar(in io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if err := root.MkdirAll(filepath.Dir(header.Name), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(header.Name, content, 0o600); err != nil {
			return err
		}
	}
}
