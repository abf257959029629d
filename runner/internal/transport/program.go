package transport

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
)

// unames gives what `uname -sm` prints on each platform, as shell patterns.
var unames = []struct{ platform, pattern string }{
	{"linux-amd64", "Linux?x86_64"},
	{"linux-arm64", "Linux?aarch64|Linux?arm64"},
	{"linux-arm", "Linux?armv[678]*"},
	{"linux-386", "Linux?i?86"},
	{"linux-riscv64", "Linux?riscv64"},
	{"linux-ppc64le", "Linux?ppc64le"},
	{"linux-s390x", "Linux?s390x"},
	{"darwin-amd64", "Darwin?x86_64"},
	{"darwin-arm64", "Darwin?arm64"},
}

// program is an agent that can be uploaded. Its bytes are prepared once, and only if a host lacks it.
type program struct {
	uname  string
	sha256 string
	self   bool // playhead's own executable, standing in for an embedded agent
	packed func() ([]byte, error)
	plain  func() ([]byte, error)
}

var programs = sync.OnceValue(func() (all []program) {
	for _, u := range unames {
		p, err := embeddedProgram(u.platform)
		if err != nil && u.platform == runtime.GOOS+"-"+runtime.GOARCH {
			p, err = ownProgram()
		}
		if err == nil {
			p.uname = u.pattern
			all = append(all, p)
		}
	}
	return all
})

func embeddedProgram(platform string) (program, error) {
	sum, err := embedded.ReadFile("agents/" + platform + ".sha256")
	if err != nil {
		return program{}, err
	}
	packed := sync.OnceValues(func() ([]byte, error) { return embedded.ReadFile("agents/" + platform + ".gz") })
	plain := sync.OnceValues(func() ([]byte, error) {
		data, err := packed()
		if err != nil {
			return nil, err
		}
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	})
	return program{sha256: string(sum), packed: packed, plain: plain}, nil
}

func ownProgram() (program, error) {
	data, err := os.ReadFile(ownExecutable())
	if err != nil {
		return program{}, err
	}
	packed := sync.OnceValues(func() ([]byte, error) {
		var b bytes.Buffer
		w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
		_, err := w.Write(data)
		err = errors.Join(err, w.Close())
		return b.Bytes(), err
	})
	plain := func() ([]byte, error) { return data, nil }
	return program{sha256: fmt.Sprintf("%x", sha256.Sum256(data)), self: true, packed: packed, plain: plain}, nil
}

// ownExecutable names the running program; on Linux, even after a newer build has taken its place.
func ownExecutable() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // opening "" reports the failure
	return path
}
