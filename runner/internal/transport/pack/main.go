// Command pack replaces a built agent, FILE, by the files that are embedded: FILE.gz and FILE.sha256, and for
// a lean agent FILE.xz, which is a quarter smaller, if this machine has xz. A build needs only Go and make.
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pack FILE")
	}
	if err := pack(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func pack(path string) error {
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // it fails only for a level that does not exist
	_, err = w.Write(program)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	if err := os.WriteFile(path+".sha256", fmt.Appendf(nil, "%x", sha256.Sum256(program)), 0o644); err != nil {
		return err
	}
	if err := os.WriteFile(path+".gz", packed.Bytes(), 0o644); err != nil {
		return err
	}
	if err := packTighter(path); err != nil {
		return err
	}
	return os.Remove(path)
}

func packTighter(path string) error {
	if err := os.RemoveAll(path + ".xz"); err != nil {
		return err
	}
	if _, err := exec.LookPath("xz"); err != nil || !strings.HasSuffix(path, "-lean") {
		return nil
	}
	args := []string{"--keep", "--check=crc32", "--lzma2=preset=6,pb=0", path}
	if strings.Contains(filepath.Base(path), "amd64") { // the filter for arm64 is too new for most hosts
		args = slices.Insert(args, 0, "--x86")
	}
	return exec.Command("xz", args...).Run()
}
